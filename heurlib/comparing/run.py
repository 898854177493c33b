"""`heurlib.compare`: whether pools of raters give the same gold standard."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from heurlib import parameters
from heurlib.communities import agreement, pools
from heurlib.comparing import report
from heurlib.comparing.result import Comparison
from heurlib.comparing.systems import compare_rankings
from heurlib.errors import HeurlibError
from heurlib.inputs import account, own_ratings, rating_scales, side_files
from heurlib.inputs.files import Source, paths, values

_log = logging.getLogger("heurlib")
# Large inputs get fewer draws, so that each test visits about this many ratings in all.
_WORK = 2e8
_FEWEST_DRAWS, _MOST_DRAWS = 199, 1999


def _no_overlap(ratings: pd.DataFrame) -> HeurlibError:
    rated = ratings.groupby("community").item_id
    sizes = "; ".join(
        f"'{name}' rated {items.nunique():,}, such as {items.iloc[0][:40]!r}"
        for name, items in rated
    )
    return HeurlibError(
        f"The communities share 0 items, so they cannot be compared: {sizes}. Check the item ids."
    )


def compare(
    data: Source,
    *,
    columns: Mapping[str, str] | None = None,
    header: Sequence[str] | None = None,
    missing: object = (),
    raters: Source | None = None,
    scale: Sequence[str] = (),
    systems: Source | None = None,
    error: float | None = None,
    seed: int = 0,
) -> Comparison:
    """Say whether communities of raters differ in level and in ranking, beyond random pools.

    `data` is a DataFrame, a file or a list of files, long or wide. `columns` maps roles to its
    column names. `header` names the columns of a file that has none, and `missing` the values that
    mean no answer. `raters` gives each rater's community, if `data` does not. `scale` lists ordered
    labels from low to high. `systems` holds scores per item. `error` is the error wanted of an
    item's mean, by default a tenth of the range of the ratings. docs/compare.md has the details.
    """
    parameters.check_values({"seed": seed})
    if error is not None and not 0 < error < np.inf:
        raise HeurlibError(f"error must be a positive number of rating points, not {error}.")
    _log.info("[1/3] Reading")
    upload = own_ratings.read(
        data, columns or {}, raters, scale, header=header, missing=values.as_texts(missing)
    )
    ratings, notes, scores = upload.ratings, list(upload.notes), None
    sides = list(upload.side_files)
    if systems is not None:
        sides.append(side := side_files.system_scores(systems, ratings))
        scores = side.rows.pivot(index="item_id", columns="system", values="score")
        notes.append(f"Systems: {side.note}")
    _log.info(account.printed(upload.understood, notes, upload.kept, upload.left_out))
    doubts = rating_scales.doubts(ratings)
    notes += doubts
    work = len(ratings) * (ratings.community.nunique() - 1)
    draws = int(np.clip(_WORK / work, _FEWEST_DRAWS, _MOST_DRAWS))
    resampling = {"resamples": draws, "seed": seed}

    _log.info("[2/3] Comparing %s ratings", f"{len(ratings):,}")
    each_pair, items, ranks = [], [], []
    for a, b, rows in pools.pool_pairs(ratings):
        both = rows[rows.community == a], rows[rows.community == b]
        comparison = pools.compare_pools(rows, a, b, **resampling)
        each_pair.append(comparison.assign(**agreement.between(*both)))
        items.append(pools.item_tests(rows, a, b))
        if scores is not None:
            ranks += compare_rankings(rows, a, b, scores, resamples=_FEWEST_DRAWS, seed=seed)
    if not each_pair:
        raise _no_overlap(ratings)
    if scores is not None and not ranks:
        notes.append(
            "Systems are not ranked: fewer than 3 shared items have a score from every system."
        )
    comparisons, per_item = pools.join_comparisons(each_pair), pd.concat(items, ignore_index=True)
    ranked = pd.DataFrame(
        ranks, columns=None if ranks else ["community_a", "community_b", "system"]
    )

    _log.info("[3/3] Measuring agreement")
    inter = agreement.inter_rater_agreement(
        ratings, scale=upload.scale, resamples=min(draws, 500), seed=seed
    )
    intra = agreement.intra_rater_agreement(ratings, **resampling)
    error = error or float(np.ptp(ratings.rating)) / 10 or 1.0
    html = report.render(
        upload, comparisons, per_item, inter, intra, ranked, notes=notes, error=error, draws=draws
    )
    kinds = pd.concat(
        [inter.assign(kind="between raters"), intra.assign(kind="within a rater")],
        ignore_index=True,
    )
    pairs = report.by_pair(comparisons)
    lines = [
        f"{a} against {b}: {report.verdict(pair)} {report.direction(pair, a, upload.higher_label)}"
        for (a, b), pair in pairs.items()
    ]
    if len(upload.left_out):
        doubts.append(f"Left out, and listed in left_out.csv: {len(upload.left_out):,}.")
    communities = pools.one_row_per_pair(comparisons)
    if upload.higher_label:
        communities["gap_in_share_of"] = upload.higher_label
    return Comparison(
        communities,
        per_item,
        kinds,
        ranked,
        left_out=upload.left_out,
        side_rows_left_out=account.side_rows_left_out(sides),
        _inputs=paths(data),
        _side_files=[*paths(raters), *paths(systems)],
        _summary="\n".join([*map(str.strip, lines), *doubts]),
        _html=html,
    )
