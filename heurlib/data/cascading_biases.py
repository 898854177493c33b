"""The release of Malaviya, Bhatia and Yatskar (2022).

Its files align by line number only, so this is the one place that joins on position.
"""

import ast
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from heurlib.data.registry import fetch, is_available
from heurlib.data.tables import Study, check_examples, working_order
from heurlib.data.written_sets import WRITTEN_SETS, written_set

_PREDICTION_FILES = {
    "overlap": "control_overlap_transf.npy",
    "no_passage": "control_partial_no_passage_transf.npy",
    "no_question": "control_partial_no_question_transf.npy",
    "first_last": "control_fl_passage_transf.npy",
}
_TESTS = {"crt3": ("crt3", 3), "crt7": ("crt7", 7), "verbal-crt": ("verbal", 9)}
_LABEL_FIELDS = {"validity": "validity", "context": "context", "reasoning": "comprehension"}
_LABEL_NAMES = {
    "single_sentence_reasoning": "single_sentence",
    "multi_sentence_reasoning": "multi_sentence",
    "coreferential_reasoning": "coreference",
    "math_numerical": "numerical",
    "whole_passage_understanding": "whole_passage",
}


def _file(name: str) -> Path:
    return fetch(f"cascading_biases/{name}")


def read_questions(path: Path, id_prefix: str) -> pd.DataFrame:
    """Questions from JSON Lines. The file's `example_id` names a passage, so ids are made anew."""
    with path.open(encoding="utf-8") as lines:
        rows = pd.DataFrame(map(json.loads, lines))
    examples = pd.DataFrame(
        {
            "example_id": [f"{id_prefix}{line:04d}" for line in range(1, len(rows) + 1)],
            "annotator_id": rows.worker_id,
            "passage": rows.document,
            "question": rows.question,
            "options": rows[[f"option{number}" for number in range(1, 5)]].to_numpy().tolist(),
            "answer": rows.label.str.removeprefix("option").astype(int) - 1,
        }
    )
    if "timeSpentOnPage" in rows:
        examples = examples.assign(
            seconds=rows.timeSpentOnPage, keystrokes=rows.keystrokes, order=working_order
        )
    return check_examples(examples, path.name)


def read_reflection(path: Path) -> pd.DataFrame:
    """Share of right answers per annotator and test, from counts with one column per annotator."""
    counts = pd.read_csv(path, index_col="test")
    rows = [
        (annotator, test, right / items)
        for row, (test, items) in _TESTS.items()
        for annotator, right in counts.loc[row].items()
    ]
    return pd.DataFrame(rows, columns=["annotator_id", "test", "score"])


def read_labels(path: Path, example_ids: pd.Series) -> pd.DataFrame:
    """One row per label. A line is a dict literal with stray brackets and glued-together labels."""
    rows = []
    for example_id, line in zip(example_ids, path.read_text("utf-8").splitlines(), strict=True):
        record = ast.literal_eval(line.strip("[], "))
        for field, dimension in _LABEL_FIELDS.items():
            for label in re.split(r"task\d+-", record.get(field, "").lower())[1:]:
                rows.append((example_id, dimension, _LABEL_NAMES.get(label, label)))
    return pd.DataFrame(rows, columns=["example_id", "dimension", "label"])


def skimmed_correctly(path: Path, answers: pd.Series) -> pd.Series:
    """Whether the skimming human chose the answer. The file's own `correct` field is wrong."""
    chosen = [int(row["worker_answer"][-1]) - 1 for row in json.loads(path.read_text("utf-8"))]
    return answers == chosen


def load() -> Study:
    """The paper's whole study. Its files are downloaded if need be."""
    examples = read_questions(_file("complete_data.json"), "cb")
    solved = {
        model: np.load(_file(f"predictions/{name}")) == 1
        for model, name in _PREDICTION_FILES.items()
    }
    solved["human"] = skimmed_correctly(_file("human_biased_annotations.txt"), examples.answer)
    predictions = pd.DataFrame({"example_id": examples.example_id, **solved})
    study = Study(
        examples=examples,
        reflection=read_reflection(_file("crt_results.csv")),
        predictions=predictions.melt("example_id", var_name="model", value_name="correct"),
        labels=read_labels(_file("question_annotations.log"), examples.example_id),
        training=read_questions(_file("baseline_all_fixed.json"), "train"),
    )
    # Only figure 3 needs these questions, on passages from outside Wikipedia.
    if not is_available(WRITTEN_SETS["nangia_justification"].source):
        return study
    others = written_set("nangia_justification")
    return replace(study, other_domain=others.drop(columns=["confirmed", "full_models"]))
