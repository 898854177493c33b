from itertools import combinations

import compare_checks
import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from heurlib.communities import consensus, survey
from heurlib.data import demo_raters, rater_sets
from heurlib.data.tables import Scale
from heurlib.raters import agreement, pools

RESAMPLING = {"resamples": 199, "seed": 0}
cells = st.dictionaries(
    st.tuples(st.sampled_from("abcde"), st.sampled_from("wxyz")),
    st.sampled_from([0.0, 0.1, 1.0, 1.1, 2.0, 3.5]),
    min_size=6,
)


def ratings_of(table):
    rows = pd.DataFrame(
        [(*key, value) for key, value in table.items()], columns=["rater_id", "item_id", "rating"]
    )
    return rows.assign(community=np.where(rows.rater_id < "c", "first", "second"))


def measured(ratings, **options):
    found = agreement.inter_rater_agreement(
        ratings.assign(community="all"), resamples=0, seed=0, **options
    )
    return found.set_index("measure").estimate


def compared(rows, a, b, **resampling):
    return pools.one_row_per_pair(pools.compare_pools(rows, a, b, **resampling)).iloc[0]


def by_every_pair(ratings, across=False):
    gaps = np.array(
        [
            abs(a.rating - b.rating)
            for a, b in combinations(ratings.itertuples(), 2)
            if a.item_id == b.item_id and (not across or a.community != b.community)
        ]
    )
    return (
        [gaps.mean(), 100 * (gaps > 1.0001).mean(), 100 * (gaps == 0).mean()] if len(gaps) else None
    )


@given(cells)
def test_agreement_equals_a_visit_to_every_pair(table):
    ratings = ratings_of(table)
    assert measured(ratings)[:3].tolist() == pytest.approx(by_every_pair(ratings))
    if expected := by_every_pair(ratings, across=True):
        sides = (side for _, side in ratings.groupby("community"))
        assert list(agreement.between(*sides).values()) == pytest.approx(expected)


@given(cells, st.sampled_from(["interval", "ordinal", "nominal"]))
def test_alpha_equals_the_krippendorff_package(table, level):
    ratings = ratings_of(table)
    found = measured(ratings, scale=Scale(level.replace("nominal", "unordered")))["alpha"]
    if ratings.rating[ratings.item_id.duplicated(keep=False)].nunique() < 2:
        assert np.isnan(found)
    else:
        dense = ratings.pivot(index="rater_id", columns="item_id", values="rating")
        assert found == pytest.approx(
            krippendorff.alpha(dense.to_numpy(), level_of_measurement=level)
        )


def test_raters_needed_and_repeats_worked_out_on_paper():
    ratings = ratings_of(
        {("a", "x"): 0.0, ("b", "x"): 2.0, ("a", "y"): 1.0, ("b", "y"): 3.0}
    ).assign(repeat=False)
    ratings = pd.concat([ratings, ratings[:2].assign(repeat=True, rating=[3.0, 2.0])])
    within = agreement.inter_rater_agreement(ratings, **RESAMPLING)
    assert agreement.raters_needed(within, 0.5).estimate.item() == 31  # 1.96^2 * 2 / 0.25
    assert agreement.intra_rater_agreement(ratings, **RESAMPLING).estimate.tolist() == [1.5, 50, 50]


@pytest.fixture(scope="module")
def cleaned():
    return survey.clean_survey(*demo_raters.simulate_survey(0))


def test_the_anova_is_least_squares_with_a_dummy_per_item(cleaned):
    rows = pools.shared(cleaned[0], "expert", "turker")
    items = pd.get_dummies(rows.item_id).to_numpy(float)
    without, (with_community,) = (
        np.linalg.lstsq(x, rows.rating)[1]
        for x in (items, np.column_stack([items, rows.community == "expert"]))
    )
    freedom = len(rows) - items.shape[1] - 1
    assert pools.anova(rows, "expert")["F"] == pytest.approx(
        (without[0] - with_community) / (with_community / freedom)
    )


def test_gap_and_spearman_are_those_of_the_item_means(cleaned):
    rows = pools.shared(cleaned[0], "expert", "turker")
    means = rows.pivot_table("rating", "item_id", "community").round(9)
    found = compared(rows, "expert", "turker", **RESAMPLING)
    assert found["mean_gap"] == pytest.approx((means.expert - means.turker).mean())
    assert found["spearman"] == pytest.approx(stats.spearmanr(means.expert, means.turker).statistic)
    assert (
        found["gap_low"] < 0.6 < found["gap_high"] + 0.1
    )  # planted, less what the scale's ends cut
    assert max(found["p_value"], found["p_ranking"]) < 0.05


def test_the_gaps_interval_ends_where_the_test_starts_to_reject(cleaned):
    rows = pools.shared(cleaned[0], "expert", "turker")

    def found(shift):
        undone = rows.assign(rating=rows.rating - shift * (rows.community == "expert"))
        return compared(undone, "expert", "turker", resamples=199, seed=0)

    low, high = found(0)["gap_low"], found(0)["gap_high"]
    shifts = [low - 1e-4, low + 1e-4, high - 1e-4, high + 1e-4]
    assert [found(shift)["p_value"] > 0.05 for shift in shifts] == [False, True, True, False]


def test_nothing_is_found_in_surveys_where_nothing_was_planted():
    surveys = (
        survey.clean_survey(*demo_raters.simulate_survey(seed, strength=0))[0] for seed in range(8)
    )
    found = pd.DataFrame(
        compared(pools.shared(s, "scholar", "turker"), "scholar", "turker", **RESAMPLING)
        for s in surveys
    )
    assert (found[["p_value", "p_ranking"]] < 0.05).to_numpy().sum() <= 2


def test_an_item_test_is_close_to_the_exact_permutation_test():
    a, b = [1.0, 2, 2, 3, 3, 4, 2, 1], [3.0, 4, 2, 5, 3, 4, 4, 2]
    rows = pd.DataFrame(
        {
            "rater_id": range(16),
            "item_id": "x",
            "rating": a + b,
            "community": list("a" * 8 + "b" * 8),
        }
    )
    exact = stats.permutation_test(
        (a, b), lambda x, y, axis: x.mean(axis) - y.mean(axis), n_resamples=np.inf
    )
    null = np.abs(exact.null_distribution)
    middle = (null > abs(exact.statistic) + 1e-9).mean() / 2 + (
        null > abs(exact.statistic) - 1e-9
    ).mean() / 2
    assert pools.item_tests(rows, "a", "b").p.item() == pytest.approx(middle, abs=0.015)


def test_cleaning_accounts_for_every_answer_and_sets_expertise_per_rating(cleaned):
    ratings, ledger = cleaned
    answers, raters = demo_raters.simulate_survey(0)
    assert ledger.answers.sum() == len(answers) and len(ledger) == 7
    assert raters.set_index("rater_id").finished[ratings.rater_id].all()
    experts = ratings[ratings.rater_id.isin(ratings.rater_id[ratings.community == "expert"])]
    assert (experts.groupby("rater_id").community.nunique() == 2).all()
    means, counts = consensus.summarise_ratings(ratings)
    assert consensus.condition_means(means).n.sum() == counts.n.sum() == (~ratings["repeat"]).sum()


def test_random_splits_of_real_raters_are_called_different_at_the_stated_rate(published):
    ratings = rater_sets.popquorn_ratings("gender")

    def is_called_different(seed, shift=0.0):
        rows = compare_checks.random_pools(ratings, seed, shift)
        found = pools.compare_pools(rows, "a", "b", resamples=99, seed=seed + 1000)
        return pools.one_row_per_pair(found).p_value.item() < 0.05

    assert 0.02 <= np.mean([is_called_different(seed) for seed in range(200)]) <= 0.09
    assert is_called_different(0, shift=0.4)
