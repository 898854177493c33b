"""`calibration`: false alarms and power on POPQUORN. `speed`: a million simulated ratings."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measuring import time_command

from heurlib.communities import pools
from heurlib.data.rater_sets import popquorn_ratings


def random_split(
    ratings: pd.DataFrame, seed: int, shift: float = 0.0, size: int = 131, resamples: int = 199
) -> dict[str, object]:
    """Deal `size` raters into a pool of their own, and raise their ratings by `shift`."""
    raters = np.random.default_rng(seed).permutation(np.sort(ratings.rater_id.unique()))
    first = ratings.rater_id.isin(raters[:size])
    dealt = ratings.assign(
        community=np.where(first, "a", "b"), rating=ratings.rating + shift * first
    )
    rows = pools.shared(dealt, "a", "b")
    comparison = pools.compare_pools(rows, "a", "b", resamples=resamples, seed=seed + 1000)
    return (
        pools.one_row_per_pair(comparison).iloc[0].to_dict()
        | pools.anova(rows, "a")
        | {"any_item": (pools.item_tests(rows, "a", "b").q < 0.05).any()}
    )


def calibration() -> None:
    ratings = popquorn_ratings("gender")
    for shift, size in ((0.0, 131), (0.3, 131), (0.0, 5)):
        found = pd.DataFrame(random_split(ratings, seed, shift, size) for seed in range(200))
        called = (found[["p_value", "p_ranking", "p_by_ratings"]] < 0.05).mean().round(3).to_dict()
        covered = ((found.gap_low <= shift) & (shift <= found.gap_high)).mean()
        print(
            f"{size} raters, shift {shift}: under .05 {called}; "
            f"any item {found.any_item.mean():.3f}; interval covers {covered:.3f}"
        )


def speed(items: int, raters: int, communities: int) -> None:
    rng, rows = np.random.default_rng(0), 1_000_000
    item, rater = rng.integers(items, size=rows), rng.integers(raters, size=rows)
    level = (
        rng.normal(3, 1, items)[item]
        + rng.normal(0, 0.4, raters)[rater]
        + 0.1 * (rater % communities)
    )
    table = {
        "rater": rater,
        "item": item,
        "rating": rng.normal(level).round().clip(1, 5),
        "community": rater % communities,
    }
    with TemporaryDirectory() as folder:
        pd.DataFrame(table).to_csv(Path(folder, "simulated.csv"), index=False)
        time_command("compare", Path(folder, "simulated.csv"), Path(folder, "out"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["calibration", "speed"])
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--raters", type=int, default=20_000)
    parser.add_argument("--communities", type=int, default=2)
    options = parser.parse_args()
    if options.what == "speed":
        speed(options.items, options.raters, options.communities)
    else:
        calibration()
