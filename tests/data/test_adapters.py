"""Readers of published layouts, on small model-written files."""

import json

import pandas as pd
import pytest

from heurlib import HeurlibError
from heurlib.data import cascading_biases, sugawara

RECORD = {
    "question_id": "wiki_1_plain_0",
    "worker_id": "007",
    "passage": "Owls hunt mice.",
    "question": "What do owls hunt?",
    "options": ["null", "mice", "NA", "fish"],
    "gold_label": 1,
    "elapsed_time_second": 41,
    "valid": True,
}


def write(tmp_path, records, encoding="utf-8"):
    (tmp_path / "release.json").write_text(json.dumps(records), encoding)
    return tmp_path / "release.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sugawara_keeps_valid_standard_questions_and_accounts_for_the_rest(tmp_path, encoding):
    others = [{"question_id": "wiki_1_adv_0"}, {"passage": None}, {"valid": False}]
    records = [RECORD, *(RECORD | change for change in others)]
    examples, ledger = sugawara.read_sugawara(write(tmp_path, records, encoding))
    (kept,) = examples.itertuples()
    assert (kept.annotator_id, kept.options, kept.answer) == ("007", RECORD["options"], 1)
    assert ledger.questions.tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gold_label": 4}, "row 2, column 'answer'"),
        ({"gold_label": "B"}, "record 2: 'gold_label'"),
        ({"worker_id": None}, "record 2: 'worker_id'"),
        ({"elapsed_time_second": "soon"}, "record 2: 'elapsed_time_second'"),
    ],
)
def test_sugawara_names_the_bad_record(tmp_path, change, message):
    with pytest.raises(HeurlibError, match=message):
        sugawara.read_sugawara(write(tmp_path, [RECORD, RECORD | change]))


def test_glued_labels_are_taken_apart(tmp_path):
    (tmp_path / "labels").write_text(
        "[{'validity': 'task1-Valid', 'context': 'task2-Paraphrasingtask2-Word_matching'},\n"
        "{'validity': 'task1-Ambiguous'}]\n"
    )
    found = cascading_biases.read_labels(tmp_path / "labels", pd.Series(["a", "b"]))
    assert found[["example_id", "label"]].to_numpy().tolist() == [
        ["a", "valid"],
        ["a", "paraphrasing"],
        ["a", "word_matching"],
        ["b", "ambiguous"],
    ]
