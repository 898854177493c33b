"""`heurlib.compare`: whether one pool of raters, or one model, can stand in for another."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from heurlib import parameters
from heurlib.comparing import report, tables, wording
from heurlib.comparing.result import Comparison
from heurlib.errors import HeurlibError
from heurlib.inputs import account, other_raters, own_ratings, rating_scales
from heurlib.inputs.files import Source, paths, values
from heurlib.inputs.own_ratings import RatingsUpload
from heurlib.raters.gold import GoldRule

_log = logging.getLogger("heurlib")
# Large inputs get fewer draws, so that each test visits about this many ratings in all.
_WORK = 2e8
_FEWEST_DRAWS, _MOST_DRAWS = 199, 1999


def _settings(
    upload: RatingsUpload, margin: float | None, error: float | None, seed: int
) -> tables.Settings:
    ratings, reading = upload.ratings, upload.reading
    width = rating_scales.width(ratings.rating, reading)
    if margin and margin >= width:
        raise HeurlibError(
            f"A margin of {margin:g} spans the whole scale, which is {width:g} wide."
        )
    margin = margin or width / 10
    error = error or (0.1 if reading.is_classes else float(np.ptp(ratings.rating)) / 10 or 1.0)
    work = len(ratings) * max(1, ratings.community.nunique() - 1)
    draws = int(np.clip(_WORK / work, _FEWEST_DRAWS, _MOST_DRAWS))
    rule = GoldRule(ratings.rating, reading.kind, width, margin)
    return tables.Settings(reading, rule, margin, error, draws, seed)


def compare(
    data: Source,
    *,
    columns: Mapping[str, str] | None = None,
    header: Sequence[str] | None = None,
    missing: object = (),
    raters: Source | None = None,
    scale: Sequence[str] = (),
    unordered: bool = False,
    systems: Source | None = None,
    candidates: Source | None = None,
    margin: float | None = None,
    allowance: float = 0.1,
    error: float | None = None,
    seed: int = 0,
) -> Comparison:
    """Say whether pools of raters give the same gold standard, and whether a model can stand in.

    `data` is a DataFrame, a file or a list of files, long or wide. `columns` maps roles to its
    column names. `header` names the columns of a file that has none, and `missing` the values that
    mean no answer. `raters` gives each rater's community, if `data` does not. `scale` lists ordered
    labels from low to high, and `unordered` says that the ratings are classes. `systems` holds
    scores per item, and `candidates` the ratings of would-be stand-ins, who get an `allowance`.
    `margin` is the gap that still counts as agreement, and `error` the error wanted of an item's
    mean. Both are a tenth of the scale by default. docs/compare.md has the details.
    """
    parameters.check_values({"seed": seed})
    for name, points in {"error": error, "margin": margin}.items():
        if points is not None and not 0 < points < np.inf:
            raise HeurlibError(f"{name} must be a positive number of rating points, not {points}.")
    if not 0 <= allowance < 1:
        raise HeurlibError(f"allowance must be from 0 to under 1, such as 0.1, not {allowance}.")
    _log.info("[1/3] Reading")
    columns, codes = columns or {}, values.as_texts(missing)
    upload = own_ratings.read(
        data, columns, raters, scale, header=header, missing=codes, unordered=unordered
    )
    ratings, reading, notes = upload.ratings, upload.reading, list(upload.notes)
    sides, by_system, stand_ins = list(upload.side_files), None, None
    if systems is not None:
        sides.append(side := other_raters.systems(systems, upload))
        by_system = side.rows.pivot(index="item_id", columns="system", values="score")
        notes.append(f"Systems: {side.note}")
    if candidates is not None:
        sides.append(side := other_raters.candidates(candidates, upload, columns, codes))
        stand_ins = side.rows
        notes.append(f"Candidates: {side.note}")
    _log.info(account.printed(upload.understood, notes, upload.kept, upload.left_out))
    settings = _settings(upload, margin, error, seed)

    _log.info("[2/3] Comparing %s ratings", f"{len(ratings):,}")
    found = {"stand_ins": tables.of_stand_ins(ratings, stand_ins, reading, allowance)}
    found |= tables.of_pairs(ratings, by_system, settings)
    _log.info("[3/3] Measuring agreement")
    found |= tables.of_pools(ratings, settings)
    pools = tables.pool_sizes(ratings, found["agreement"], settings)

    headlines = wording.headlines(found, pools, reading.higher_label)
    warnings = rating_scales.doubts(ratings, reading)
    if by_system is not None and found["systems"].empty:
        warnings.append(
            "Systems are not ranked: that needs two pools, and 3 items that all systems scored."
        )
    html = report.render(upload, found, pools, settings, headlines, notes=notes, warnings=warnings)
    if len(upload.left_out):
        warnings.append(f"Left out, and listed in left_out.csv: {len(upload.left_out):,}.")
    return Comparison(
        **found,
        left_out=upload.left_out,
        side_rows_left_out=account.side_rows_left_out(sides),
        _inputs=paths(data),
        _side_files=[*paths(raters), *paths(systems), *paths(candidates)],
        _summary="\n".join(values.printable(str(line)) for line in [*headlines, *warnings]),
        _html=html,
    )
