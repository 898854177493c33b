"""The report of `heurlib compare`."""

from collections.abc import Mapping
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from heurlib.communities import agreement
from heurlib.inputs import account
from heurlib.inputs.own_ratings import RatingsUpload
from heurlib.report import pages

_ITEMS_SHOWN = 10


def _by_measure(table: pd.DataFrame, keys: str | list[str]) -> dict[Any, dict[str, Any]]:
    groups = table.groupby(keys, sort=False)
    return {key: rows.set_index("measure").to_dict("index") for key, rows in groups}


def by_pair(comparisons: pd.DataFrame) -> dict[tuple[str, str], dict[str, Any]]:
    """For each pair of communities, its estimates by measure."""
    return _by_measure(comparisons, ["community_a", "community_b"])


def verdict(pair: Mapping[str, Any]) -> str:
    """One sentence on whether a pair of pools differs, and on why that cannot be said if not."""
    level, ranking = pair["level"], pair["ranking"]
    if np.isnan(level["p"]):
        return "No test is possible: a pool has only one rater."
    # The smallest possible p-value is 1 over the number of deals. It is twice that for pools of
    # equal size, where each deal has a mirror image.
    deals = comb(level["raters_a"] + level["raters_b"], level["raters_a"])
    if deals <= (40 if level["raters_a"] == level["raters_b"] else 20):
        return "Too few raters for any gap to reach p < 0.05."
    of_level = "The level differs" if level["q"] < 0.05 else "No clear difference in level"
    if np.isnan(ranking["p"]):
        return f"{of_level}; the rankings cannot be compared."
    if ranking["q"] < 0.05:
        return f"{of_level}; the ranking of items differs."
    return f"{of_level}; no clear difference in ranking."


def direction(pair: Mapping[str, Any], a: str, higher_label: str) -> str:
    """With two labels, which way the gap points. Their order may be only the alphabet's."""
    if not higher_label:
        return ""
    gap = pair["level"]["estimate"]
    how = "more often" if gap > 0 else "less often" if gap < 0 else "as often"
    return f"The gap is {gap:+.2f}: {a} says '{higher_label}' {how}."


def render(
    upload: RatingsUpload,
    comparisons: pd.DataFrame,
    items: pd.DataFrame,
    inter: pd.DataFrame,
    intra: pd.DataFrame,
    systems: pd.DataFrame,
    *,
    notes: list[str],
    error: float,
    draws: int,
) -> str:
    """The report as HTML that can stand in a page or in a notebook."""
    firsts = agreement.first_ratings(upload.ratings)
    pools = firsts.groupby("community").agg(
        raters=("rater_id", "nunique"),
        rated=("item_id", "nunique"),
        ratings=("rating", "size"),
        mean=("rating", "mean"),
    )
    pairs = by_pair(comparisons)
    for (a, b), pair in pairs.items():
        split, ranked = (t[(t.community_a == a) & (t.community_b == b)] for t in (items, systems))
        pair |= {"a": a, "b": b, "verdict": verdict(pair), "systems": ranked.to_dict("records")}
        pair["direction"] = direction(pair, a, upload.higher_label)
        pair["discoveries"] = int((split.q < 0.05).sum())
        pair["split"] = split[:_ITEMS_SHOWN].to_dict("records")
    return pages.render(
        "comparing",
        "compare.html.j2",
        source=upload.name,
        pools=pools.to_dict("index"),
        pairs=list(pairs.values()),
        apart=[pair for pair in combinations(pools.index, 2) if pair not in pairs],
        understood=upload.understood,
        notes=notes,
        left_out=account.left_out_lines(upload.left_out),
        inter=_by_measure(inter, "community"),
        intra=_by_measure(intra, "community"),
        needed=agreement.raters_needed(inter, error).set_index("community").to_dict("index"),
        scale=upload.scale,
        error=error,
        draws=draws,
    )
