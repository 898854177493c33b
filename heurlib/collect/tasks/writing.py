"""Writing a question about a passage, after a qualification round."""

from pathlib import Path
from typing import Any

from heurlib.collect import config
from heurlib.collect.store import Assignment, Store
from heurlib.collect.tasks import base
from heurlib.collect.tasks.base import AnswerError, Content, Form, Task, Visit
from heurlib.heuristics.words import split_words
from heurlib.inputs import files
from heurlib.inputs.example_roles import USUAL
from heurlib.inputs.files import roles, values

_LONGEST_LOG = 50_000
INPUT_KINDS = ["typed", "pasted", "composed"]


def read_passages(path: Path, settings: config.Writing) -> list[str]:
    usual = f"{USUAL['passage']} text"
    table = files.read(path, [*usual.split(), "id"])
    column = roles.filled(table, "passage", usual)
    passages = values.texts(table.cells[column]).str.strip()
    words = passages.map(lambda passage: len(split_words(passage)))
    if (odd := ~words.between(settings.min_words, settings.max_words)).any():
        allowed = f"{settings.min_words} to {settings.max_words}"
        raise table.fault(odd.idxmax(), column, f"has {words[odd].iloc[0]} words, not {allowed}.")
    return list(passages.unique())


class Writing(Task):
    name, title, template = "writing", "Write questions", "writing.html.j2"

    def __init__(self, settings: config.Writing, folder: Path) -> None:
        self._settings = settings
        self._passages = {
            base.digest(p): p for p in read_passages(folder / settings.passages, settings)
        }

    def _counts(self, visit: Visit) -> tuple[int, int]:
        """Questions written to qualify, and after that."""
        trial = sum(a.content["qualification"] for a in visit.answered(self.name))
        return trial, len(visit.answered(self.name)) - trial

    def _qualifying(self, visit: Visit) -> bool:
        return visit.participant.approved is None and self._settings.qualification > 0

    def closed(self, visit: Visit) -> str:
        trial, written = self._counts(visit)
        if visit.participant.approved == 0:
            return "Thank you for your trial questions. We will not need more of them."
        if self._qualifying(visit) and trial >= self._settings.qualification:
            return "Your trial questions are waiting for review. Come back later with your link."
        most = self._settings.batch_size * self._settings.max_batches
        return "You have written as many questions as we ask of anyone." if written >= most else ""

    def earned(self, visit: Visit) -> bool:
        trial, written = self._counts(visit)
        return 0 < self._settings.qualification <= trial or written >= self._settings.batch_size

    def draw(self, visit: Visit) -> tuple[str, Content] | None:
        seen = {a.content["passage"] for a in visit.history if a.task in (self.name, "skimming")}
        trial, written = self._counts(visit)
        unseen = (key for key, passage in self._passages.items() if passage not in seen)
        qualifying, counts = self._qualifying(visit), visit.store.times_assigned(self.name)
        if (
            key := base.least_assigned(unseen, counts, visit.random(f"writing {trial + written}"))
        ) is None:
            return None
        batch, place = divmod(written, self._settings.batch_size)
        heading = (
            f"Trial question {trial + 1} of {self._settings.qualification}"
            if qualifying
            else f"Batch {batch + 1}, question {place + 1} of {self._settings.batch_size}"
        )
        content = {"passage": self._passages[key], "qualification": qualifying, "heading": heading}
        # Trial questions are not data, so they do not count towards a passage's share.
        return f"trial {key}" if qualifying else key, content

    def check(self, assignment: Assignment, form: Form) -> dict[str, Any]:
        question = base.text(form, "question", "the question")
        options = [base.text(form, f"option{n}", f"option {n}") for n in range(1, 5)]
        if len({option.casefold() for option in options}) < len(options):
            raise AnswerError("Please make the four options different.")
        return {
            "question": question,
            "options": options,
            "answer": int(base.choice(form, "answer", list("0123"), "the right option")),
            "seconds": base.logged_number(form, "seconds"),
            "keystrokes": form.get("keystrokes", "")[:_LONGEST_LOG],
            **{
                f"characters_{kind}": base.logged_number(form, f"characters_{kind}")
                for kind in INPUT_KINDS
            },
        }


def written_examples(store: Store) -> list[tuple[Assignment, dict[str, Any]]]:
    """The questions written after qualifying, each under the id that it has in every export."""
    return [
        (a, {"example_id": f"q{a.number}", "passage": a.content["passage"]} | (a.answer or {}))
        for a in store.answered(Writing.name)
        if not a.content["qualification"]
    ]
