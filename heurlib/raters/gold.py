"""The gold label that a pool gives each item, and how often another pool's differs."""

import numpy as np
import pandas as pd

from heurlib.data.tables import Scale
from heurlib.stats import Floats

_MOST_DEALS, _FEWEST_DEALS, _WORK = 200, 10, 1e7
_SLACK = 1e-9


class GoldRule:
    """An item's gold label: its commonest class, or its mean rating.

    On a scale of whole numbers the mean goes to the nearest point. A tie gives no label.
    """

    def __init__(self, ratings: pd.Series, scale: Scale, width: float, margin: float) -> None:
        self.is_classes = scale is Scale.UNORDERED
        # On a fine scale, such as 0 to 100, the next point is no other label.
        self.has_points = bool((ratings % 1 == 0).all()) and width <= 10
        self.reach = 0.5 if self.is_classes or self.has_points else margin

    def labels(self, item: np.ndarray, rating: Floats, items: int) -> Floats:
        """A label for each of `items`, or NaN."""
        if self.is_classes:
            return _majorities(item, rating.astype(int), items)
        counts = np.bincount(item, minlength=items)
        means = np.bincount(item, rating, items) / np.where(counts, counts, np.nan)
        if not self.has_points:
            return means
        return np.where(np.abs(means % 1 - 0.5) < _SLACK, np.nan, means.round())

    def differ(self, first: Floats, second: Floats) -> np.ndarray:
        """Without points on the scale, two means are other labels if over the margin apart."""
        return np.asarray(np.abs(first - second) > self.reach + _SLACK)


def _majorities(item: np.ndarray, kind: np.ndarray, items: int) -> Floats:
    kinds = kind.max() + 1
    cells, votes = np.unique(item * kinds + kind, return_counts=True)
    most = np.zeros(items, int)
    np.maximum.at(most, cells // kinds, votes)
    winners, classes = np.divmod(cells[votes == most[cells // kinds]], kinds)
    labels = np.full(items, np.nan)
    labels[winners] = classes
    return np.where(np.bincount(winners, minlength=items) == 1, labels, np.nan)


def consensus(ratings: pd.DataFrame, rule: GoldRule) -> pd.DataFrame:
    """A row per community and item: its `raters`, `mean`, `label`, and the `share` who gave it."""
    groups = ratings.groupby(["community", "item_id"])
    table, row = groups.rating.agg(raters="size", mean="mean"), groups.ngroup().to_numpy()
    labels = rule.labels(row, ratings.rating.to_numpy(float), len(table))
    share = (
        np.bincount(row, ~rule.differ(ratings.rating.to_numpy(float), labels[row])) / table.raters
    )
    table = table.assign(label=labels, share=share.where(np.isfinite(labels))).reset_index()
    return table.assign(mean=np.nan) if rule.is_classes else table


def flips(rows: pd.DataFrame, a: str, rule: GoldRule, seed: int) -> dict[str, float]:
    """How many items both pools label (`labelled_items`), and how many of those differ (`flips`).

    `chance_flips` is the mean number when each item's ratings are dealt to the pools at random.
    """
    item, items = pd.factorize(rows.item_id, sort=True)
    order = np.argsort(item, kind="stable")
    item, rating = item[order], rows.rating.to_numpy(float)[order]
    inside = (rows.community == a).to_numpy()[order]

    def both_labels(values: Floats) -> list[Floats]:
        return [rule.labels(item[side], values[side], len(items)) for side in (inside, ~inside)]

    rng, deals = (
        np.random.default_rng(seed),
        np.clip(_WORK // len(rows), _FEWEST_DEALS, _MOST_DEALS),
    )
    shuffled = (rating[np.argsort(item + rng.random(len(item)))] for _ in range(int(deals)))
    first, second = both_labels(rating)
    return {
        "labelled_items": int(np.isfinite(first + second).sum()),
        "flips": int(rule.differ(first, second).sum()),
        "chance_flips": float(np.mean([rule.differ(*both_labels(v)).sum() for v in shuffled])),
    }


def class_distances(rows: pd.DataFrame, a: str) -> pd.Series:
    """For each item, the share of one pool's votes that must move for it to vote like the other."""
    sizes = rows.groupby(["item_id", "community"]).rating.transform("size")
    lean = np.where(rows.community == a, 1, -1) / sizes
    return (
        lean.groupby([rows.item_id, rows.rating]).sum().abs().groupby("item_id").sum() / 2
    ).round(12)
