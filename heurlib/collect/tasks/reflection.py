"""Reflection tests. The built-in items are model-written, and unvalidated."""

import re
from pathlib import Path
from typing import Any

from text_to_num import alpha2digit

from heurlib.collect import config
from heurlib.collect.store import Assignment, Store
from heurlib.collect.tasks import base
from heurlib.collect.tasks.base import Content, Form, Progress, Task
from heurlib.collect.tasks.fixed_files import filled_column
from heurlib.inputs import files
from heurlib.inputs.files import values

OUTCOMES = ["correct", "intuitive", "other"]
_TESTS = ["numerical", "verbal"]
_COLUMNS = ["test", "question", "correct", "intuitive"]
_NUMBER = r"\d+(?:\.\d+)?"
_WORD = re.compile(r"[^\W\d_]+")
_FILLER = (
    "a an the it its s is are was be would there they you i think answer in on at of than before "
    "st nd rd th"
)
# Other ways to write a unit. Each is harmless only if the question uses that unit.
_UNITS = {
    "dollar": "dollar dollars bucks usd $",
    "minute": "minute min mins",
    "hour": "hour h hr hrs",
}
_SYMBOL = re.compile(r"[^\w\s.,;:!?'\"()-]")
_DOUBT = re.compile(r"\b(not|no|never|or|half|cents?|minus)\b|n't")


def read_items(path: Path) -> list[dict[str, str]]:
    table = files.read(path, _COLUMNS)
    columns = {role: filled_column(table, role) for role in _COLUMNS}
    items = {role: values.keywords(table.cells[name]) for role, name in columns.items()}
    items["question"] = values.texts(table.cells[columns["question"]])
    if (unknown := ~items["test"].isin(_TESTS)).any():
        raise table.fault(unknown.idxmax(), columns["test"], "must be numerical or verbal.")
    return [dict(zip(items, row, strict=True)) for row in zip(*items.values(), strict=True)]


def _says_more(rest: str, question: str) -> bool:
    """Whether what stands beside the key could change its meaning: `lost 20`, `360 minutes`."""
    asked = question.lower().replace("$", "dollar ")
    units = (
        word for unit, spellings in _UNITS.items() if unit in asked for word in spellings.split()
    )
    harmless = {*_FILLER.split(), *units, *_WORD.findall(asked), *_SYMBOL.findall(asked)}
    return bool(_DOUBT.search(rest)) or not harmless.issuperset(
        _WORD.findall(rest) + _SYMBOL.findall(rest)
    )


def _as_number(typed: str, keys: dict[str, list[str]], question: str) -> str:
    digits = re.sub(r"(?<=\d),(?=\d{3}\b)", "", alpha2digit(typed, "en", threshold=0))
    signed = re.sub(r"-[\s$]+", "-", digits)
    numbers = {float(number) for number in re.findall(rf"-?(?:{_NUMBER}|\.\d+)", signed)}
    if len(numbers) != 1 or _says_more(digits, question) or re.search(r"\b(than|before)\b", digits):
        return "unclear"
    return next(
        (outcome for outcome, accepted in keys.items() if numbers <= set(map(float, accepted))),
        "other",
    )


def outcome(item: dict[str, str], answer: str) -> str:
    """`correct`, `intuitive` or `other`; or `unclear`, for the researcher to decide."""
    typed = values.plain(answer).replace("\u2019", "'")
    keys = {
        name: [key.strip() for key in item[name].split("|") if key.strip()] for name in OUTCOMES[:2]
    }
    if not typed:
        return "other"
    if all(re.fullmatch(_NUMBER, key) for accepted in keys.values() for key in accepted):
        return _as_number(typed, keys, item["question"])
    patterns = {
        name: re.compile(rf"(?<!\w)({'|'.join(map(re.escape, accepted))})(?!\w)")
        for name, accepted in keys.items()
    }
    hits = [name for name, pattern in patterns.items() if pattern.search(typed)]
    if len(hits) != 1 or _says_more(patterns[hits[0]].sub("", typed), item["question"]):
        return "unclear"
    return hits[0]


class Reflection(Task):
    name, title, template = "reflection", "Short puzzles", "reflection.html.j2"

    def __init__(self, settings: config.Reflection, folder: Path, *, after_writing: bool) -> None:
        self._after = settings.after_examples if after_writing else 0
        path = (
            folder / settings.items
            if settings.items
            else Path(__file__).with_name("reflection_items.csv")
        )
        items = read_items(path)
        self._pages = [
            page for test in _TESTS if (page := [item for item in items if item["test"] == test])
        ]

    def closed(self, progress: Progress) -> str:
        if sum(not a.content["qualification"] for a in progress.answered("writing")) < self._after:
            return f"These open once you have written {self._after} questions, trials aside."
        return "" if self._still_to_do(progress) else base.ALL_DONE

    def _still_to_do(self, progress: Progress) -> list[list[dict[str, str]]]:
        taken = {a.item for a in progress.answered(self.name)}
        return [page for page in self._pages if page[0]["test"] not in taken]

    def draw(self, progress: Progress) -> tuple[str, Content]:
        done, (page, *later) = len(progress.answered(self.name)), self._still_to_do(progress)
        heading = f"Page {done + 1} of {done + 1 + len(later)}"
        return page[0]["test"], {"puzzles": page, "heading": heading, "last": not later}

    def check(self, assignment: Assignment, form: Form) -> dict[str, Any]:
        places = range(len(assignment.content["puzzles"]))
        return {
            "typed": [
                base.text(form, f"answer{at}", f"answer {at + 1}", longest=300) for at in places
            ]
        }


def scored_answers(store: Store) -> list[dict[str, Any]]:
    """Every answer with its outcome; the researcher's ruling, where there is one."""
    rulings = store.rulings()
    return [
        item
        | {"participant": a.participant, "assignment": a.number, "place": at, "typed": typed}
        | {"outcome": rulings.get((a.number, at)) or outcome(item, typed)}
        for a in store.answered(Reflection.name)
        for at, (item, typed) in enumerate(
            zip(a.content["puzzles"], (a.answer or {})["typed"], strict=True)
        )
    ]
