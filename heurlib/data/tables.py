"""The tables that every analysis reads. docs/library.md describes their columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from heurlib.errors import HeurlibError

# The paper's qualitative labels by dimension, each with its meaning in our own words.
LABELS = {
    "validity": {
        "valid": "It has one right answer, which the passage supports, and that one is marked.",
        "unsolvable": "The passage does not settle it, or it makes no sense.",
        "incorrect": "The wrong option is marked.",
        "ambiguous": "More than one option is right.",
    },
    "context": {
        "word_matching": "Its words point straight to the spot that holds the answer.",
        "paraphrasing": "It puts one sentence in other words.",
        "single_sentence": "One sentence is enough, but it takes an inference.",
        "multi_sentence": "Facts from several sentences must be put together.",
        "coreference": "One must work out what a word such as 'it' or 'she' stands for.",
    },
    "comprehension": {
        "explicit": "It asks for something that the passage says.",
        "implicit": "It asks for something that only follows from the passage.",
        "negation": "It asks what is not the case.",
        "factuality": "It asks which statement is true, or false.",
        "spatial_temporal": "It is about where things are, or the order of events.",
        "numerical": "It takes counting or arithmetic.",
        "whole_passage": "It is about the passage as a whole, or its author's view.",
    },
}


class Scale(StrEnum):
    """What the numbers in a table of ratings mean."""

    INTERVAL = "interval"  # their differences can be compared
    ORDINAL = "ordinal"  # only their order counts
    UNORDERED = "unordered"  # they only tell classes apart


def _empty(*columns: str) -> Callable[[], pd.DataFrame]:
    return lambda: pd.DataFrame(columns=list(columns), dtype=str)


@dataclass(frozen=True)
class Study:
    """Written examples, and whatever else is known about them and their writers."""

    examples: pd.DataFrame
    reflection: pd.DataFrame = field(default_factory=_empty("annotator_id", "test", "score"))
    predictions: pd.DataFrame = field(default_factory=_empty("example_id", "model", "correct"))
    labels: pd.DataFrame = field(default_factory=_empty("example_id", "dimension", "label"))
    training: pd.DataFrame = field(default_factory=_empty("example_id"))
    other_domain: pd.DataFrame = field(default_factory=_empty("example_id"))
    planted: pd.DataFrame = field(default_factory=_empty("annotator_id", "propensity"))
    reading: pd.DataFrame = field(default_factory=_empty("what", "how"))
    left_out: pd.DataFrame = field(default_factory=_empty("file", "row", "reason"))


def _not_texts(options: Any) -> bool:
    return not isinstance(options, list | tuple | np.ndarray) or not all(
        map(isinstance, options, repeat(str))
    )


def _faults(examples: pd.DataFrame) -> Iterator[tuple[str, ArrayLike, str]]:
    """Checks in an order such that each can rely on those before it."""
    yield "example_id", examples.example_id.array.isna(), "is empty. Give every example an id"
    yield "example_id", examples.example_id.duplicated(), "repeats an id. Make the ids unique"
    yield "annotator_id", examples.annotator_id.array.isna(), "is empty. Say who wrote the example"
    yield "question", [not isinstance(q, str) for q in examples.question.tolist()], "is not text"
    if "seconds" in examples and examples.seconds.dtype.kind != "f":
        unread = pd.to_numeric(examples.seconds, errors="coerce").isna() & examples.seconds.notna()
        yield "seconds", unread, "is not a number"
    if "options" in examples:
        yield "options", list(map(_not_texts, examples.options.tolist())), "is not a list of texts"
    if {"options", "answer"} <= set(examples):
        at = pd.to_numeric(examples.answer, errors="coerce").to_numpy(float, na_value=np.nan)
        named = (at % 1 == 0) & (at >= 0) & (at < list(map(len, examples.options.tolist())))
        yield "answer", ~named, "names no option. Answers count from 0"


def check_examples(examples: pd.DataFrame, source: str) -> pd.DataFrame:
    """Return `examples` if it keeps the contract, and name the first row that does not."""
    for column in ("example_id", "annotator_id", "question"):
        if column not in examples:
            raise HeurlibError(f"{source} has no column '{column}'. Add it, or rename the column.")
    for column, rows, fault in _faults(examples):
        if np.any(rows):
            raise HeurlibError(f"{source}, row {np.argmax(rows) + 1}, column '{column}' {fault}.")
    kinds = {"example_id": "str", "annotator_id": "str", "seconds": "float64"}
    if "options" in examples:
        kinds["answer"] = "int64"
    changes = {c: kind for c, kind in kinds.items() if c in examples and examples[c].dtype != kind}
    return (examples.astype(changes) if changes else examples).reset_index(drop=True)


def working_order(examples: pd.DataFrame) -> pd.Series:
    """Each example's place among its annotator's, from 0, for a file in working order."""
    return examples.groupby("annotator_id").cumcount()
