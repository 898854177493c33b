import numpy as np
import pandas as pd
from hypothesis import given, strategies as st

from heurlib.heuristics import splits, subsets

rows = st.lists(st.tuples(st.sampled_from("abcdefg"), st.sampled_from("pqrstu")), min_size=4)


def test_the_cut_is_strict_unless_ties_are_asked_for():
    use = pd.Series([1, 2, 3, 3, 5, np.nan], index=list("abcdef"))
    assert list(subsets.top_annotators(use, 25)) == list(subsets.top_annotators(use, 33.3)) == ["e"]
    assert list(subsets.top_annotators(use, 25, ties=True)) == ["c", "d", "e"]
    assert list(subsets.top_annotators(use, 100)) == list("abcde")


@given(st.lists(st.integers(0, 9), min_size=1, max_size=30), st.integers(1, 99))
def test_the_cut_is_numpys_percentile(values, k):
    use = pd.Series(values)
    expected = use.index[use > np.percentile(values, 100 - k) + 1e-9]
    assert list(subsets.top_annotators(use, k)) == list(expected)


@given(rows, st.integers(0, 1000))
def test_arms_are_equal_in_size_and_leak_nothing(pairs, seed):
    examples = pd.DataFrame(pairs, columns=["annotator_id", "passage"])
    examples["example_id"] = [f"e{number}" for number in examples.index]
    use = pd.DataFrame({"h": range(7)}, index=list("abcdefg"))
    plan = splits.table2_splits(examples, use, k=33, repeats=2, seed=seed)
    assert plan == splits.table2_splits(examples, use, k=33, repeats=2, seed=seed)
    size = examples.annotator_id.isin(["f", "g"]).sum()
    assert len(plan) == (5 if 0 < size < len(examples) else 0)
    by_id = examples.set_index("example_id")
    for (_, arm, _), split in plan.items():
        train, test = by_id.loc[list(split.train)], by_id.loc[list(split.test)]
        assert len(train) == size
        assert set(split.train).isdisjoint(split.test)
        if arm == "pooled":
            assert len(test) == len(examples) - size
        else:
            assert set(test.index) == set(by_id.index[~by_id.annotator_id.isin(train.annotator_id)])


def test_repeats_and_seeds_draw_other_annotators(demo):
    writers = demo.examples.annotator_id.unique()
    use = pd.DataFrame({"h": range(len(writers))}, index=writers)
    plans = [
        splits.table2_splits(demo.examples, use, k=33, repeats=3, seed=seed) for seed in (0, 1)
    ]
    assert len({plan["h", "random", repeat] for plan in plans for repeat in range(3)}) == 6
