"""Two tasks on finished questions: answering after a skim, and labelling."""

import time
from pathlib import Path
from typing import Any

from heurlib.collect import config
from heurlib.collect.store import Assignment
from heurlib.collect.tasks import base
from heurlib.collect.tasks.base import AnswerError, Content, Form, Task, Visit
from heurlib.collect.tasks.writing import written_examples
from heurlib.data.tables import LABELS
from heurlib.errors import HeurlibError
from heurlib.inputs import own_examples

_FIELDS = ["example_id", "passage", "question", "options", "answer"]


def _read_examples(path: Path) -> list[Content]:
    upload = own_examples.read(path)
    if missing := [field for field in _FIELDS if field not in upload.examples]:
        raise HeurlibError(f"{path} needs a column for {' and '.join(missing)}.")
    if len(left_out := upload.left_out):
        raise HeurlibError(f"{path}, row {left_out.row[0]} cannot be used: {left_out.reason[0]}.")
    return list(upload.examples[_FIELDS].to_dict("records"))


class _Judging(Task):
    def __init__(self, settings: config.Labelling, folder: Path) -> None:
        self._count = settings.count
        self._file = (
            None if settings.examples == "collected" else _read_examples(folder / settings.examples)
        )

    def _barred_passages(self, visit: Visit) -> set[str]:
        return {a.content["passage"] for a in visit.history if "passage" in a.content}

    def earned(self, visit: Visit) -> bool:
        return len(visit.answered(self.name)) >= self._count

    def draw(self, visit: Visit) -> tuple[str, Content] | None:
        pool = self._file or [
            e for a, e in written_examples(visit.store) if a.participant != visit.participant.number
        ]
        done, barred = {a.item for a in visit.answered(self.name)}, self._barred_passages(visit)
        free = {
            e["example_id"]: e
            for e in pool
            if e["example_id"] not in done and e["passage"] not in barred
        }
        key = base.least_assigned(
            free, visit.store.times_assigned(self.name), visit.random(f"{self.name} {len(done)}")
        )
        if key is None:
            return None
        return key, {field: free[key][field] for field in _FIELDS} | {
            "heading": f"{len(done) + 1} of {self._count}"
        }


def seconds_left(assignment: Assignment) -> float:
    """The server keeps the question back until the passage's time is up."""
    started = assignment.opened_at or time.time()
    return float(max(0.0, started + assignment.content["seconds"] - time.time()))


class Skimming(_Judging):
    name, title, template = "skimming", "Skim and answer", "skimming.html.j2"

    def __init__(self, settings: config.Skimming, folder: Path) -> None:
        super().__init__(settings, folder)
        self._seconds = settings.seconds

    def draw(self, visit: Visit) -> tuple[str, Content] | None:
        drawn = super().draw(visit)
        return drawn and (drawn[0], drawn[1] | {"seconds": self._seconds})

    def check(self, assignment: Assignment, form: Form) -> dict[str, Any]:
        if seconds_left(assignment):
            raise AnswerError("Please read the passage first.")
        allowed = [*map(str, range(len(assignment.content["options"]))), "none"]
        chosen = base.choice(form, "chosen", allowed, "an option")
        return {"chosen": chosen, "correct": chosen == str(assignment.content["answer"])}


class Labelling(_Judging):
    name, title, template = "labelling", "Label questions", "labelling.html.j2"

    def _barred_passages(self, visit: Visit) -> set[str]:
        # This page shows passage and answer, which would spoil a skim that is under way.
        return {
            a.content["passage"]
            for a in visit.history
            if a.task == Skimming.name and a.answer is None
        }

    def check(self, assignment: Assignment, form: Form) -> dict[str, Any]:
        labels = {
            "validity": [base.choice(form, "validity", LABELS["validity"], "whether it is valid")]
        }
        for dimension in ("context", "comprehension"):
            labels[dimension] = [label for label in LABELS[dimension] if form.get(label)]
            if labels["validity"] == ["valid"] and not labels[dimension]:
                raise AnswerError(
                    f"For a valid question, please tick at least one under {dimension}."
                )
        return labels
