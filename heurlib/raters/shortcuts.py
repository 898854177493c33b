"""Named habits in a worker's labels. Each needs strong evidence, since a person is named with it.

`checked` has a row per label in working order, with its `worker`, its `label`, the `best` label
by the other workers or by gold, and its `error` against them.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

Naming = Callable[[float], str]

_LEVEL = 0.001
# Giving one label nearly always is itself rare in a good worker, so less else is needed.
_ONE_LABEL_LEVEL = 0.01
_FEWEST_LABELS, _SHORTEST_RUN = 10, 8
_NEARLY_ALWAYS = 0.95


def one_label(checked: pd.DataFrame, name: Naming) -> pd.Series:
    """Nearly always the same label, on items where the others give it far less often."""
    n = checked.groupby("worker").size()
    uses = checked.groupby(["worker", "label"]).size().sort_values().reset_index(name="times")
    top = uses.drop_duplicates("worker", keep="last").set_index("worker").reindex(n.index)
    due = (checked.best == checked.worker.map(top.label)).groupby(checked.worker).mean()
    # On the items that call for another label, how often does the pool still give this one?
    wrongly = checked.label[checked.label != checked.best].value_counts()
    not_due = len(checked) - checked.best.value_counts().reindex(top.label, fill_value=0).to_numpy()
    usual = (wrongly.reindex(top.label, fill_value=0).to_numpy() + 1) / (not_due + 2)
    missed = (
        ((checked.label == checked.worker.map(top.label)) & (checked.label != checked.best))
        .groupby(checked.worker)
        .sum()
    )
    unlikely = stats.binom.sf(missed - 1, (n * (1 - due)).round(), usual) < _ONE_LABEL_LEVEL
    found = top[(n >= _FEWEST_LABELS) & (top.times >= _NEARLY_ALWAYS * n) & unlikely]
    return pd.Series(
        {
            w: (
                f"Always one label: '{name(label)}' for {times / n[w]:.0%} of items, where the "
                f"others give it to {due[w]:.0%}."
            )
            for w, label, times in found.itertuples()
        },
        dtype=str,
    )


def swapped(checked: pd.DataFrame, name: Naming) -> pd.Series:
    """Two labels that each stand where the other belongs, more often than not."""
    cells = checked.groupby(["worker", "best", "label"]).size()
    wrong = cells.reset_index(name="one_way").query("best < label")

    def count(best: str, label: str) -> np.ndarray:
        keys = pd.MultiIndex.from_arrays([wrong.worker, wrong[best], wrong[label]])
        return np.asarray(cells.reindex(keys, fill_value=0))

    other_way, kept, other_kept = (
        count("label", "best"),
        count("best", "best"),
        count("label", "label"),
    )
    wrong = wrong.assign(
        times=wrong.one_way + other_way, of=wrong.one_way + other_way + kept + other_kept
    )
    unlikely = stats.binom.sf(wrong.times - 1, wrong.of, 0.5) < _LEVEL
    found = wrong[(wrong.one_way > kept) & (other_way > other_kept) & unlikely]
    return pd.Series(
        {
            r.worker: f"Labels swapped: '{name(r.best)}' and '{name(r.label)}', "
            f"on {r.times} of {r.of} items."
            for r in found.sort_values("times").itertuples()
        },
        dtype=str,
    )


def long_runs(checked: pd.DataFrame, name: Naming) -> pd.Series:
    """The same label many times in a row, while the items' own labels change."""
    starts = (checked.worker.diff() != 0) | (checked.label.diff() != 0)
    due = checked.assign(due=checked.best == checked.label)
    runs = due.groupby(starts.cumsum()).agg(
        worker=("worker", "first"),
        label=("label", "first"),
        length=("label", "size"),
        due=("due", "mean"),
    )
    runs = runs[(runs.length >= _SHORTEST_RUN) & (runs.due <= 2 / 3)]
    n = checked.groupby("worker").size()[runs.worker].to_numpy()
    uses = checked.groupby(["worker", "label"]).size()
    times = uses.reindex(pd.MultiIndex.from_frame(runs[["worker", "label"]])).to_numpy()
    # The chance of such a run anywhere, if the same labels came in a random order.
    found = runs[
        (n - runs.length + 1) * stats.hypergeom.pmf(runs.length, n, times, runs.length) < _LEVEL / 2
    ]
    return pd.Series(
        {
            r.worker: f"Long runs: '{name(r.label)}' {r.length} times in a row, "
            f"where the others give it to {r.due:.0%}."
            for r in found.sort_values("length").itertuples()
        },
        dtype=str,
    )


def fading(checked: pd.DataFrame, margin: float) -> pd.Series:
    """Errors that grow by the `margin` or more, from the first half of the work to the second."""
    by_worker = checked.groupby("worker")
    is_late = 2 * by_worker.cumcount() >= by_worker.worker.transform("size")
    early, late = (
        checked[side].groupby("worker").error.agg(["size", "mean", "sem"])
        for side in (~is_late, is_late)
    )
    early = early.loc[late.index]
    growth = late["mean"] - early["mean"]
    unlikely = stats.t.sf(growth / np.hypot(early["sem"], late["sem"]), late["size"] - 1) < _LEVEL
    found = late.index[(late["size"] >= _FEWEST_LABELS) & (growth >= margin) & unlikely]
    return pd.Series(
        {
            w: (
                f"Fading with time: the mean error grows from {early['mean'][w]:.2f} in the first "
                f"half of their work to {late['mean'][w]:.2f} in the second."
            )
            for w in found
        },
        dtype=str,
    )


def unrelated(checked: pd.DataFrame) -> pd.Series:
    """On a scale: whether a worker's ratings hardly follow the items, unlike the pool's."""
    terms = checked.assign(xy=checked.label * checked.best).groupby("worker")
    means, n = terms[["label", "best", "xy"]].mean(), terms.size()
    spreads = terms[["label", "best"]].std(ddof=0)
    r = ((means.xy - means.label * means.best) / (spreads.label * spreads.best)).where(
        spreads.min(axis=1) > 1e-9
    )
    z = np.arctanh(r.clip(-0.999, 0.999)) * np.sqrt((n - 3).clip(lower=0))
    usual = np.arctanh(min(r.median(), 0.999) / 2) * np.sqrt((n - 3).clip(lower=0))
    return (n >= _FEWEST_LABELS) & (z.abs() < 2) & (z < usual - 1.28)
