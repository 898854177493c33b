"""Each worker's accuracy, judged by gold and by the other workers, with its uncertainty."""

import numpy as np
import pandas as pd
from scipy import special, stats

from heurlib.raters.aggregation import ByConfusion, Labels

# How far below the median worker someone must be, to be flagged.
MARGIN = 0.1
# Among many equal workers some are unlucky. A flag needs a record that is rarer than this.
BAD_LUCK = 0.005
_CELLS_AT_ONCE = 2_000_000
_DRAWS, _WORKERS_DRAWN = 50, 2000


def checks(labels: Labels, judge: ByConfusion) -> pd.DataFrame:
    """A row for each label that gold or another worker can check.

    `best` is the class that the others favour. The chance that they give the label's class
    understates it, since they err too, and the chance with its own vote included overstates it.
    `right` lies halfway. `lift` is how much more the others give its class here than on any item.
    """
    shares = judge.cautious[labels.is_checked].mean(axis=0)
    rows, parts = np.flatnonzero(labels.is_checked[labels.item]), []
    for block in np.array_split(rows, 1 + len(rows) * labels.classes // _CELLS_AT_ONCE):
        others, label = judge.without_own(block), labels.label[block]
        support = others[np.arange(len(block)), label]
        columns = {
            "worker": labels.worker[block],
            "label": label,
            "best": others.argmax(axis=1),
            "right": (support + judge.cautious[labels.item[block], label]) / 2,
            "lift": support - shares[label],
        }
        parts.append(pd.DataFrame(columns, block))
    return pd.concat(parts)


def _is_guessing(checked: pd.DataFrame) -> pd.Series:
    """Not clearly above chance, and clearly behind a pool that is (Raykar and Yu, 2012)."""
    lift = checked.groupby("worker").lift.agg(["mean", "sem", "size"])
    usual, freedom = lift["mean"].median(), lift["size"] - 1
    # A few labels can agree with each other by luck, so the pool's spread is a floor.
    error = np.maximum(lift["sem"], checked.lift.std() / np.sqrt(lift["size"]))
    is_behind = lift["mean"] + stats.t.isf(0.1, freedom) * error < usual - MARGIN
    beyond_luck = lift["mean"] + stats.t.isf(BAD_LUCK, freedom) * error < usual
    return is_behind & beyond_luck & (lift["mean"].abs() <= 2 * error)


def accuracies(checked: pd.DataFrame, min_labels: int, seed: int) -> pd.DataFrame:
    """A row per worker: `accuracy` with Jeffreys' 95% interval, and what a verdict needs.

    `p_below` is the chance of being `MARGIN` or more under the median of those with `min_labels`.
    `p_luck` is how often the median worker would do as badly.
    """
    totals = checked.groupby("worker").right.agg(["size", "sum"])
    n, hits = totals["size"].to_numpy(float), totals["sum"].to_numpy()
    accuracy, belief = hits / n, stats.beta(hits + 0.5, n - hits + 0.5)
    rng, judged = np.random.default_rng(seed), np.flatnonzero(n >= min(min_labels, n.max()))
    median, some = np.median(accuracy[judged]), rng.permutation(judged)[:_WORKERS_DRAWN]
    drawn = np.median(
        rng.beta(hits[some] + 0.5, (n - hits)[some] + 0.5, (_DRAWS, len(some))), axis=1
    )
    medians = median + drawn - drawn.mean()
    columns = {
        "accuracy": accuracy,
        "accuracy_low": np.minimum(belief.ppf(0.025), accuracy),
        "accuracy_high": np.maximum(belief.ppf(0.975), accuracy),
        "p_below": np.mean([belief.cdf(each - MARGIN) for each in medians], axis=0),
        "p_luck": special.betainc(np.maximum(n - hits, 1e-9), hits + 1, 1 - median),
        "is_guessing": _is_guessing(checked),
    }
    return pd.DataFrame(columns, totals.index)
