"""Whether the ranking of systems depends on whose gold standard scores them."""

import numpy as np
import pandas as pd

from heurlib import stats
from heurlib.communities.pools import Consensus
from heurlib.stats import Floats, spearman


def _performance(scores: Floats, gold: Floats) -> Floats:
    return np.asarray(spearman(*np.broadcast_arrays(scores.T, gold)))


def _swaps(scores: Floats, gold_a: Floats, gold_b: Floats) -> int:
    a, b = (
        _performance(scores, np.where(np.isfinite(gold_a + gold_b), g, np.nan))
        for g in (gold_a, gold_b)
    )
    return int((np.subtract.outer(a, a) * np.subtract.outer(b, b) < 0).sum() // 2)


def compare_rankings(
    rows: pd.DataFrame, a: str, b: str, scores: pd.DataFrame, *, resamples: int, seed: int
) -> list[dict[str, object]]:
    """A row per system: its Spearman and rank under each pool, on items that all systems scored.

    `p_swaps` is how often random pools of the same sizes swap as many pairs of systems.
    """
    complete = scores.dropna()
    rows = rows[rows.item_id.isin(complete.index)]
    if rows.item_id.nunique() < 3:
        return []
    consensus = Consensus(rows)
    values, inside = complete.loc[consensus.items].to_numpy(float), consensus.community == a
    golds = consensus.means(inside), consensus.means(~inside)
    table = pd.DataFrame(
        {"community_a": a, "community_b": b, "system": scores.columns, "items": len(values)}
    )
    for side, gold in zip("ab", golds, strict=True):
        table[f"spearman_{side}"] = _performance(values, gold)
        table[f"rank_{side}"] = table[f"spearman_{side}"].rank(ascending=False, method="min")
    swaps = _swaps(values, *golds)
    testable = min(inside.sum(), (~inside).sum()) > 1
    batches = consensus.random_pools(inside, resamples * testable, seed)
    dealt = [_swaps(values, *pools) for batch in batches for pools in zip(*batch, strict=True)]
    table = table.assign(swaps=swaps, p_swaps=stats.share_beyond(swaps, dealt))
    return list(table.sort_values("rank_a").to_dict("records"))
