import numpy as np
import pandas as pd
import pytest

from heurlib.analysis import cleaning, generalization, influencers, qualitative, reflection
from heurlib.analysis.reliability import spearman_brown
from heurlib.data import toy
from heurlib.heuristics.splits import Split


def test_the_ledger_accounts_for_each_planted_blemish(demo):
    flags = cleaning.check_collection(demo.examples, demo.labels, 5)
    found = cleaning.cleaning_ledger(flags).set_index("check").examples
    once = ["resubmitted", "repeated_option", "empty_keystrokes", "unusable_keystrokes"]
    assert found[once].tolist() == [1, 1, 1, 1]
    assert flags.odd_time[demo.examples.seconds == 2400].all()
    assert len(cleaning.clean_collection(demo.examples, flags)) == len(demo.examples) - 1


def test_a_resubmission_does_not_lift_a_writer_over_the_minimum(demo):
    examples = toy.toy_examples().take([0, 1, 1, 3, 4, 5]).reset_index(drop=True)
    examples = examples.assign(example_id=list("abcdef"), seconds=[5, 0, 0, 9, 9, 9])
    kept = cleaning.clean_collection(
        examples, cleaning.check_collection(examples, demo.labels[:0], 3)
    )
    assert kept.traced.tolist() == [False, False, True, True, True]
    assert kept.seconds.isna().tolist() == [False, True, False, False, False]
    assert kept.valid.all()


def test_spearman_brown():
    assert spearman_brown(0.6) == pytest.approx(0.75)
    assert spearman_brown(-0.9) == 0


def test_the_choice_of_feature_goes_by_the_size_of_r():
    traces = pd.DataFrame({"time": [1, 3, 2, 4], "log_time": [4, 3, 2, 1], "first_option": 0})
    assert reflection.choose_features(traces, pd.DataFrame({"crt": [1, 2, 3, 4]})) == {
        "lowtime": "log_time"
    }


def test_table3_averages_within_writers_and_skips_undefined_r():
    measures = pd.DataFrame(
        {
            "example_id": list("abcdefghi"),
            "annotator_id": list("xxxyyyzzz"),
            "time": [1, 2, 3, 10, 30, 20, 0.1, 0.1, 0.1],
        }
    )
    factors = pd.DataFrame({"order": [0, 1, 2] * 3}, index=measures.example_id)
    row = influencers.table3(measures, factors[::-1]).iloc[0]
    assert (row.n, row.estimate) == (2, pytest.approx((1 + 0.5) / 2))


def test_an_example_can_have_several_labels_and_an_unlabelled_one_is_left_out():
    labels = pd.DataFrame(
        {"example_id": ["toy1", "toy1", "toy1", "toy4"], "label": ["x", "valid", "valid", "valid"]}
    )
    matrix = qualitative.label_matrix(toy.toy_examples(), labels).droplevel("annotator_id")
    assert matrix.to_dict() == {"valid": {"toy1": 1, "toy4": 1}, "x": {"toy1": 1, "toy4": 0}}


def gaps_of(heuristic_fit, other_fits):
    """Four writers of one example each; only a's is easy for the untrained model."""
    ids = list("abcd")
    examples = pd.DataFrame({"example_id": ids, "annotator_id": ids, "passage": list("ppqr")})
    splits = {
        ("h", "heuristic", 0): Split(("a",), ("b", "c", "d")),
        ("h", "random", 0): Split(("b",), ("a", "c", "d")),
        ("h", "pooled", 0): Split(("c",), ("a", "b", "d")),
    }
    solved = {key: pd.Series(other_fits, index=ids) for key in splits}
    solved["h", "heuristic", 0] = pd.Series(heuristic_fit, index=ids)
    rows = generalization.arm_outcomes(examples, splits, solved, pd.Series([1, 0, 0, 0], index=ids))
    gaps = generalization.control_gaps(rows, resamples=100, seed=0)
    return gaps[gaps.heuristic == "h"].estimate.to_numpy()


def test_controls_put_a_gap_from_test_sets_down_to_difficulty():
    expected = np.array([-1 / 3, -1 / 3, 0, 0, 0])
    assert gaps_of([1, 0, 0, 0], [1, 0, 0, 0]) == pytest.approx(100 * expected)


def test_controls_keep_a_gap_that_comes_from_training():
    expected = np.array([-2 / 3, -1 / 3, -1 / 3, -1, -1 / 2])
    assert gaps_of([1, 0, 0, 0], [1, 0, 0, 1]) == pytest.approx(100 * expected)
