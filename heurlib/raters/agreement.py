"""Agreement between raters. No pair of raters is ever visited: sorted sums give the same totals."""

import numpy as np
import pandas as pd

from heurlib import stats
from heurlib.data.tables import Scale
from heurlib.stats import Floats

_SLACK = 1e-9


class _Pairs:
    """Totals over all pairs of raters of an item, with each rater counted some number of times."""

    def __init__(self, ratings: pd.DataFrame, rater: np.ndarray) -> None:
        item = pd.factorize(ratings.item_id)[0]
        order = np.lexsort((ratings.rating.to_numpy(), item))
        self._rater, self._item = rater[order], item[order]
        self._x = ratings.rating.to_numpy(float)[order] - ratings.rating.mean()
        self._start = np.searchsorted(self._item, self._item)
        # The key sorts by item and then by rating. Searching it finds, for each rating, the first
        # one of its item that is equal to it, and the first that is at most 1 lower.
        levels = np.unique(self._x)
        key = self._item * (len(levels) + 1) + np.searchsorted(levels, self._x)
        self._first_equal, self._first_near = (
            np.searchsorted(
                key, self._item * (len(levels) + 1) + np.searchsorted(levels, self._x - gap)
            )
            for gap in (0, 1 + _SLACK)
        )

    def totals(self, counts: Floats) -> Floats:
        """Pairs, their absolute differences, those over 1 apart, and those that are equal."""
        w = counts[self._rater]
        before, sum_before = np.cumsum(w) - w, np.cumsum(w * self._x) - w * self._x
        lower = before - before[self._start]
        distance = self._x * lower - (sum_before - sum_before[self._start])
        far, same = (
            before[self._first_near] - before[self._start],
            before - before[self._first_equal],
        )
        return np.array([w @ lower, w @ distance, w @ far, w @ same])

    def variances(self, counts: Floats) -> tuple[float, float]:
        """Krippendorff's observed and expected disagreement on an interval scale, halved."""
        w = counts[self._rater]
        size, squares, first, second = (
            np.bincount(self._item, v) for v in (w, w * w, w * self._x, w * self._x**2)
        )
        paired = size**2 > squares
        size, squares, first, second = (v[paired] for v in (size, squares, first, second))
        n = size.sum()
        observed = size @ ((size * second - first**2) / (size**2 - squares)) / n
        return max(observed, 0.0), (second.sum() - first.sum() ** 2 / n) / (n - 1)


def first_ratings(ratings: pd.DataFrame) -> pd.DataFrame:
    """The ratings without those in which a rater saw an item for the second time."""
    return ratings[~ratings["repeat"]] if "repeat" in ratings else ratings


def _on_ranks(ratings: pd.DataFrame) -> pd.DataFrame:
    """Ordinal alpha is interval alpha on the mid-ranks of the ratings that have a partner."""
    paired = ratings[ratings.item_id.duplicated(keep=False)]
    return paired.assign(rating=paired.rating.rank())


def _measures(totals: Floats) -> list[float]:
    return [totals[1] / totals[0], 100 * totals[2] / totals[0], 100 * totals[3] / totals[0]]


_MEASURES = ["mean_absolute_difference", "percent_over_1_apart", "percent_equal"]
_WITHIN = [*_MEASURES, "alpha", "sd_within_item"]
_OF_CLASSES = _WITHIN[2:]


def _of_classes(ratings: pd.DataFrame, rater: np.ndarray) -> stats.Statistic:
    item, kind = pd.factorize(ratings.item_id)[0], pd.factorize(ratings.rating)[0]
    cell, cells = pd.factorize(item * (kind.max() + 1) + kind)
    cell_item, cell_kind = np.divmod(cells, kind.max() + 1)

    def measures(counts: Floats) -> list[float]:
        w = counts[rater]
        votes, squares = np.bincount(cell, w), np.bincount(item, w * w)
        size = np.bincount(cell_item, votes)
        pairs, unequal = size**2 - squares, size**2 - np.bincount(cell_item, votes**2)
        paired = pairs > 0
        totals = np.bincount(cell_kind, votes * paired[cell_item])
        n = totals.sum()
        observed = size[paired] @ (unequal[paired] / pairs[paired]) / n
        expected = (n * n - totals @ totals) / (n * (n - 1))
        alpha = 1 - observed / expected if expected > _SLACK else np.nan
        return [100 * (1 - unequal.sum() / pairs.sum()), alpha, np.sqrt(observed / 2)]

    return lambda draws: np.array([measures(counts) for counts in draws])


def _measured(ratings: pd.DataFrame, scale: Scale) -> stats.Statistic:
    """The measures of one community, as a statistic of how often each rater counts."""
    rater, raters = pd.factorize(ratings.rater_id, sort=True)
    if scale is Scale.UNORDERED:
        return _of_classes(ratings, rater)
    pairs, on_ranks = _Pairs(ratings, rater), None
    if scale is Scale.ORDINAL:
        ranked = _on_ranks(ratings)
        on_ranks = _Pairs(ranked, raters.get_indexer(ranked.rater_id))

    def measures(counts: Floats) -> list[float]:
        spread = pairs.variances(counts)
        observed, expected = on_ranks.variances(counts) if on_ranks else spread
        alpha = 1 - observed / expected if expected > _SLACK else np.nan
        return [*_measures(pairs.totals(counts)), alpha, np.sqrt(spread[0])]

    return lambda draws: np.array([measures(counts) for counts in draws])


def inter_rater_agreement(
    ratings: pd.DataFrame, *, scale: Scale = Scale.INTERVAL, resamples: int, seed: int
) -> pd.DataFrame:
    """A table of estimates by `community` and `measure`, over all pairs of raters of an item.

    The measures are the mean absolute difference, the percentages of pairs that are over 1 apart
    and that are equal, the standard deviation within an item, and Krippendorff's
    alpha = 1 - (disagreement within items) / (disagreement between any two ratings).
    Classes have no differences, and their sd is that of a vote between two of them.
    Intervals resample raters, and never pair a rater with a copy of themselves.
    """
    names = _OF_CLASSES if scale is Scale.UNORDERED else _WITHIN
    estimates = {}
    for community, rows in first_ratings(ratings).groupby("community", sort=False):
        raters = rows.rater_id.nunique()
        observed, draws = np.full(len(names), np.nan), np.empty((0, len(names)))
        if rows.item_id.duplicated().any():
            # Two raters are a single pair, which a draw can only repeat or lose.
            wanted = resamples if raters > 2 else 0
            observed, draws = stats.resample(
                _measured(rows, scale), raters, resamples=wanted, seed=seed
            )
        for name, value, its_draws in zip(names, observed, draws.T, strict=True):
            estimates[community, name] = stats.from_draws(raters, value, its_draws)
    return stats.estimates(["community", "measure"], estimates, tests=False)


def between(a: pd.DataFrame, b: pd.DataFrame) -> dict[str, float]:
    """The same measures over pairs with one rater from each pool."""
    both, only_a, only_b = (
        _Pairs(part, np.zeros(len(part), int)).totals(np.ones(1))
        for part in (pd.concat([a, b]), a, b)
    )
    return dict(zip(_MEASURES, _measures(both - only_a - only_b), strict=True))


def intra_rater_agreement(
    ratings: pd.DataFrame, *, scale: Scale = Scale.INTERVAL, resamples: int, seed: int
) -> pd.DataFrame:
    """A table of estimates: how far each repeated rating lies from the same rater's first.

    The measures are the mean absolute difference, and the percentages that are over 1 apart and
    equal. `n` counts the raters with a repeat, and the intervals resample them.
    """
    keys = ["community", "rater_id", "item_id"]
    again = ratings[ratings["repeat"]].merge(
        first_ratings(ratings), on=keys, suffixes=("", "_first")
    )
    distance = (again.rating - again.rating_first).abs()
    values = [distance, 100.0 * (distance > 1 + _SLACK), 100.0 * (distance == 0)]
    estimates = {
        (community, name): stats.pooled_mean(
            value[rows.index], rows.rater_id, resamples=resamples, seed=seed
        )
        | {"n": rows.rater_id.nunique()}
        for community, rows in again.groupby("community", sort=False)
        for name, value in zip(_MEASURES, values, strict=True)
        if scale is not Scale.UNORDERED or name in _OF_CLASSES
    }
    return stats.estimates(["community", "measure"], estimates, tests=False)


def raters_needed(agreement: pd.DataFrame, error: float) -> pd.DataFrame:
    """Per community, the raters that an item needs: (1.96 sd / error)², rounded up.

    With that many, its mean lies within `error` of the community's 95 times in 100. `agreement`
    comes from `inter_rater_agreement`, and gives the sd within an item.
    """
    spread = agreement[agreement.measure == "sd_within_item"].set_index("community")
    needed = np.ceil((1.96 * spread[["estimate", "ci_low", "ci_high"]].astype(float) / error) ** 2)
    return needed.clip(lower=1).reset_index()
