"""Readers of published layouts, on small model-written files."""

import json

import pandas as pd
import pytest

from heurlib import HeurlibError
from heurlib.data import cascading_biases, sugawara, written_set, written_sets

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


def test_each_of_a_storys_questions_gets_its_own_options_and_answer(tmp_path):
    asked = [[f"one: Who is {n}?", *(f"{n}{letter}" for letter in "abcd")] for n in range(4)]
    cells = ["s.0", "Author: 07;Work Time(s): 80", r"Owls hunt.\newlineMice hide."]
    (tmp_path / "s.tsv").write_text("\t".join([*cells, *(c for row in asked for c in row)]))
    (tmp_path / "s.ans").write_text("D\tA\tB\tC")
    rows = written_sets.read_mctest(tmp_path / "s.ans", tmp_path / "s.tsv")
    assert [row.options[row.answer] for row in rows.itertuples()] == ["0d", "1a", "2b", "3c"]
    assert rows.iloc[3][["annotator_id", "passage", "question", "seconds"]].tolist() == [
        "07",
        "Owls hunt. Mice hide.",
        "Who is 3?",
        20,
    ]


@pytest.mark.parametrize(
    ("name", "examples"),
    [("nangia_crowd", 1600), ("mctest", 2640), ("openbookqa", 4957), ("semi_automatic_nli", 2740)],
)
def test_a_written_set_is_read_whole(published, name, examples):
    assert written_set(name).example_id.nunique() == examples


def test_nangias_validators_and_models_are_compared_with_the_same_answer(published):
    # One count starts at 0 and the other at 1. Off by one, either share would fall below chance.
    assert (written_set("nangia_baseline")[["confirmed", "full_models"]].mean() > 0.7).all()
