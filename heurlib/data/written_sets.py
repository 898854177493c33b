"""Other published sets of written examples that name their writers. Rows keep the files' order."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from heurlib.data.registry import fetch_set
from heurlib.data.tables import check_examples

_LETTERS = "ABCD"


def read_nangia(path: Path) -> pd.DataFrame:
    """`confirmed` and `full_models` are the shares of validators and of models that are right."""
    records = json.loads(path.read_bytes())
    names = {"question_id": "example_id", "worker_id": "annotator_id", "document": "passage"}
    rows = pd.DataFrame(records)
    answer = rows.gold_answer.str.removeprefix("option").astype(int) - 1
    return (
        rows[[*names, "question", "options"]]
        .rename(columns=names)
        .assign(
            answer=answer,
            confirmed=[
                np.mean(
                    [vote["worker_answer"] == r["gold_answer"] for vote in r["validation_data"]]
                )
                for r in records
            ],
            full_models=[
                np.mean([choice == right for choice, _ in r["model_predictions"]])
                for r, right in zip(records, answer, strict=True)
            ],
        )
    )


def read_mctest(*paths: Path) -> pd.DataFrame:
    """A `.tsv` has a story with four questions per line, and the `.ans` beside it their answers.

    A story's time covers writing it too, and is divided evenly among its questions.
    """
    rows = []
    for path in (path for path in paths if path.suffix == ".tsv"):
        stories, keys = (
            p.read_text("utf-8").splitlines() for p in (path, path.with_suffix(".ans"))
        )
        for line, key in zip(stories, keys, strict=True):
            name, about, story, *asked = line.split("\t")
            facts = dict(fact.split(": ", 1) for fact in about.split(";") if ": " in fact)
            for at, letter in enumerate(key.split()):
                question, *options = asked[5 * at : 5 * at + 5]
                row = {
                    "example_id": f"{name}.{at + 1}",
                    "annotator_id": facts["Author"],
                    "passage": re.sub(r"\\newline|\\tab", " ", story),
                    "question": re.sub(r"^(one|multiple): ", "", question),
                    "options": options,
                    "answer": _LETTERS.index(letter),
                    "seconds": float(facts["Work Time(s)"]) / 4,
                }
                rows.append(row)
    return pd.DataFrame(rows)


def read_openbookqa(path: Path) -> pd.DataFrame:
    """The passage is the one fact that the writer was given."""
    rows = pd.read_json(path, lines=True, dtype=False)
    columns = {
        "example_id": rows.id,
        "annotator_id": rows.turkIdAnonymized,
        "passage": rows.fact1,
        "question": [asked["stem"] for asked in rows.question],
        "options": [[choice["text"] for choice in asked["choices"]] for asked in rows.question],
        "answer": rows.answerKey.map(_LETTERS.index),
    }
    return pd.DataFrame(columns)


def read_entailment(path: Path) -> pd.DataFrame:
    """The written text is the hypothesis, and its `label` is the class that was asked for."""
    names = {
        "id": "example_id",
        "annId": "annotator_id",
        "premise": "passage",
        "hypothesis": "question",
    }
    return pd.read_json(path, lines=True, dtype=False)[[*names, "label"]].rename(columns=names)


@dataclass(frozen=True)
class WrittenSet:
    """`source` is a folder or a file of `sources.csv`."""

    title: str
    source: str
    read: Callable[..., pd.DataFrame]


WRITTEN_SETS = {
    **{
        f"nangia_{name}": WrittenSet(f"Nangia, {name}", f"nangia2021/{name}.json", read_nangia)
        for name in ("baseline", "justification", "crowd")
    },
    "mctest": WrittenSet("MCTest", "mctest", read_mctest),
    "openbookqa": WrittenSet("OpenBookQA", "openbookqa", read_openbookqa),
    "semi_automatic_nli": WrittenSet("Entailment", "semi_automatic_nli", read_entailment),
}


def written_set(name: str) -> pd.DataFrame:
    """The examples of one of the `WRITTEN_SETS`. Its files are downloaded if need be."""
    entry = WRITTEN_SETS[name]
    return check_examples(entry.read(*fetch_set(entry.source)), entry.source)
