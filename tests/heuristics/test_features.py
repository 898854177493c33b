import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from heurlib import HeurlibError
from heurlib.data import toy
from heurlib.heuristics import features, traces
from heurlib.heuristics.catalogue import CHOSEN_FEATURES
from heurlib.heuristics.wordings import other_readings


@pytest.fixture
def two_examples():
    """Ten passage tokens. Copied tokens per text: 2/3, 1/1, 0/2, then 1/4, 3/3, 0/1."""
    return pd.DataFrame(
        {
            "example_id": ["e1", "e2"],
            "annotator_id": "w",
            "passage": "Owls hunt mice. Cats nap all day. Dogs dig holes.",
            "question": ["Owls hunt what?", "What do owls eat"],
            "options": [["mice.", "red fish"], ["nap all day.", "run"]],
            "answer": [0, 1],
            "seconds": [10.0, 30.0],
            "keystrokes": ["ShiftOwls hunt what?Tabmice.", "a b c d e f g"],
        }
    )


def test_all_fourteen_traces_against_values_worked_out_on_paper(two_examples):
    found = traces.trace(features.measure(two_examples), min_examples=2).loc["w"]
    assert found.to_dict() == pytest.approx(
        {
            "time": 20,
            "log_time": np.log(20),
            "time_per_token": 2,
            "log_time_per_token": np.log(2),
            "question_length": 3.5,
            "keystroke_length": 5,
            "response_length": 7,
            "response_per_keystroke": 7 / 5,
            "first_option": 0.5,
            "serial_position": 0.5,
            "word_overlap": 1,
            "copying_question": (2 / 3 + 1 / 4) / 2,
            "copying_mean": (3 / 6 + 4 / 8) / 2,
            "copying_max": (2 / 3 + 3 / 3) / 2,
        }
    )


def test_the_papers_wordings(two_examples):
    found = other_readings(two_examples).loc["w"]
    assert found["copying_question"].item() == 1.5
    assert found["copying_max"].item() == 1
    assert found["copying_mean"].item() == pytest.approx((5 / 9 + 5 / 12) / 2)
    assert found["log_time"].item() == pytest.approx(np.log(300) / 2)


def test_a_feature_without_its_column_is_skipped_with_the_reason():
    status = features.describe_features(toy.toy_examples()).set_index("feature").status
    assert status["keystroke_length"] == "skipped: no keystrokes"
    assert set(features.measure(toy.toy_examples()).columns[2:]) == set(
        status.index[status == "measured"]
    )


def test_traces_do_not_depend_on_row_order(demo):
    shuffled = demo.examples.sample(frac=1, random_state=0)
    expected = traces.trace(features.measure(demo.examples))
    pd.testing.assert_frame_equal(traces.trace(features.measure(shuffled)), expected)


def test_the_component_is_scikit_learns_and_is_high_for_careful_writers(demo):
    table = traces.trace(features.measure(demo.examples))
    reference = PCA(1)
    expected = reference.fit_transform(scale(table[list(CHOSEN_FEATURES.values())]))[:, 0]
    component = traces.first_component(table)
    assert np.abs(component.score(table)).to_numpy() == pytest.approx(np.abs(expected))
    assert component.explained == pytest.approx(reference.explained_variance_ratio_[0])
    assert component.loadings["log_time"] > 0 > component.loadings["copying_question"]


def test_too_few_annotators_for_a_component():
    with pytest.raises(HeurlibError, match="at least 3 annotators"):
        traces.first_component(traces.trace(features.measure(toy.toy_examples()), 3))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"options": "['a', 'b']"}, "row 1, column 'options' is not a list"),
        ({"answer": [1, 2]}, "row 2, column 'answer' names no option"),
        ({"seconds": ["4", "soon"]}, "row 2, column 'seconds' is not a number"),
        ({"question": None}, "row 1, column 'question' is not text"),
    ],
)
def test_a_table_that_breaks_the_contract_is_refused(two_examples, change, message):
    with pytest.raises(HeurlibError, match=message):
        features.measure(two_examples.assign(**change))
