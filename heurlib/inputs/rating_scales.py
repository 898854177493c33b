"""Ratings as numbers: from numbers, from two labels, or from labels in an order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from heurlib.data.tables import Scale
from heurlib.errors import HeurlibError
from heurlib.inputs.files import Table, roles, values

_UNKNOWN = r"(i )?(do not|don['\u2019]?t) know( this term)?|dk|idk"
_USUAL_SCALES = [
    ["no", "yes"],
    ["false", "true"],
    ["incorrect", "correct"],
    ["negative", "neutral", "positive"],
    ["reject", "accept"],
    ["low", "medium", "high"],
    ["none", "low", "medium", "high"],
    ["none", "low", "moderate", "high"],
    ["none", "mild", "moderate", "severe"],
    ["none", "some", "most", "all"],
    ["never", "rarely", "sometimes", "often", "always"],
    ["very poor", "poor", "fair", "good", "excellent"],
    ["poor", "fair", "good", "very good", "excellent"],
    ["strongly disagree", "disagree", "agree", "strongly agree"],
    ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"],
    ["strongly disagree", "disagree", "neither agree nor disagree", "agree", "strongly agree"],
]
_LARGE_CODES = [66, 77, 88, 97, 98, 99, 555, 666, 777, 888, 997, 998, 999, 9999]
# With fewer ratings, points of a scale can go unused by chance.
_ENOUGH_TO_SEE_A_GAP = 30
_NUMBER = r"[-+\u2212]?[\d.,' ]*\d(e[-+]?\d+)?"
# As in `4 - good` and `4 (good)`.
_NUMBERED_LABEL = r"^(-?\d+)\s*[-\u2013=:(.]\s*[^\d\s].*"


@dataclass(frozen=True)
class Scaled:
    """Ratings as `numbers`, and `how` they were read. Of two labels, `higher_label` counts 1."""

    numbers: pd.Series
    how: str
    kind: Scale
    higher_label: str = ""


def _is_unknown(words: pd.Series) -> pd.Series:
    return words.map({word: bool(re.fullmatch(_UNKNOWN, word)) for word in words.unique()}).astype(
        bool
    )


def _is_numeric(words: pd.Series) -> pd.Series:
    verdicts = {
        w: bool(re.fullmatch(_NUMBER, w) or re.match(_NUMBERED_LABEL, w)) for w in words.unique()
    }
    return words.map(verdicts).astype(bool)


def fits(words: pd.Series, scale: Sequence[str]) -> bool:
    """Whether most of these answers look like ratings."""
    known = {
        values.plain(label) for labels in ([scale] if scale else _USUAL_SCALES) for label in labels
    }
    return bool(len(words) and (words.isin(known) | _is_numeric(words)).mean() > 0.5)


def far_outside(numbers: pd.Series, low: float, high: float) -> pd.Series:
    """Further from the range than it is wide. A range of one value has no width to judge by."""
    return ~numbers.between(2 * low - high, 2 * high - low) & (high > low)


def only_answers(table: Table, name: str, scale: Sequence[str], missing: Sequence[str]) -> Table:
    """The table without the rows in which the rater gave no rating."""
    table = table.without(
        values.is_among(table.cells[name], missing), "its rating is named by --missing"
    )
    words = values.keywords(table.cells[name])
    unscaled = ~words.isin([values.plain(label) for label in scale])
    absent, unknown = words.isin(values.NO_VALUE) & unscaled, _is_unknown(words) & unscaled
    # Among numbers, `None` is how a program wrote nothing. Among words, it is one of them.
    if not scale and _is_numeric(words[~absent & ~unknown]).mean() <= 0.5:
        absent &= words != "none"
    return table.without(absent, "it has no rating").without(unknown, "the rater did not know")


def _likely_codes(numbers: pd.Series) -> list[float]:
    """Values that stand apart from the scale in the way that codes for no answer do."""
    seen = pd.Series(numbers.unique()).sort_values()
    rest = seen[~seen.abs().isin(_LARGE_CODES)]
    codes = seen[seen.abs().isin(_LARGE_CODES) & far_outside(seen, rest.min(), rest.max())].tolist()
    below, above = rest[rest < 0], rest[rest >= 0]
    # A scale that runs below zero has about as many points there as above it.
    lopsided = (above > 0).sum() > 2 * len(below) or below.min() < -2 * above.max() - 1
    if len(below) <= 3 and len(above) > 1 and (below % 1 == 0).all() and lopsided:
        codes += below.tolist()
    high, points = above[above.isin([8, 9])], above[~above.isin([8, 9])]
    is_discrete = len(numbers) >= _ENOUGH_TO_SEE_A_GAP and (points % 1 == 0).all()
    # As in 1 to 5 and 9. A scale whose top is in use leaves no gap below it.
    if is_discrete and len(points) > 1 and points.max() + 1 < high.min():
        codes += high.tolist()
    return sorted(codes)


def _refuse_missing_codes(table: Table, name: str, numbers: pd.Series) -> None:
    """Surveys and statistics packages write -1 or 999 for no answer. A few can turn a verdict."""
    if codes := _likely_codes(numbers):
        coded = numbers.isin(codes)
        flags = " ".join(f"--missing {code:g}" for code in codes)
        raise table.fault(
            coded.idxmax(),
            name,
            f"looks like a code for no answer: the rest run from {numbers[~coded].min():g} to "
            f"{numbers[~coded].max():g}. If so, add {flags}. If it is a rating, list every point "
            "of the scale, as in --scale=-2,-1,0,1,2",
        )


def doubts(ratings: pd.DataFrame) -> list[str]:
    """One typo, such as 44 for 4, can hide a real gap. It is kept, as a scale may have a tail."""
    low = ratings.rating.quantile(0.01, interpolation="higher")
    high = ratings.rating.quantile(0.99, interpolation="lower")
    far = ratings[far_outside(ratings.rating, low, high)]
    if far.empty:
        return []
    first = far.iloc[0]
    return [
        f"Check for typos, which can change the verdict. Ratings far outside the usual {low:g} to "
        f"{high:g}: {len(far):,}, such as {first.rating:g} by {first.rater_id[:60]!r} "
        f"for {first.item_id[:60]!r}."
    ]


def as_numbers(table: Table, name: str, scale: Sequence[str]) -> Scaled:
    """The ratings in this column, from numbers, from `scale`, or from a usual scale's labels."""
    words = values.keywords(table.cells[name])
    levels = [values.plain(label) for label in scale]
    if len(set(levels)) < len(levels):
        raise HeurlibError("--scale names a label twice. List each once, from low to high.")
    if not levels and _is_numeric(words).mean() > 0.5:
        bare = words.map({word: re.sub(_NUMBERED_LABEL, r"\1", word) for word in words.unique()})
        column = replace(table, cells=bare.to_frame(name))
        numbers = values.numbers(column, name, values.CORRECT_OR_MISSING)
        _refuse_missing_codes(table, name, numbers)
        how = f"numbers from {numbers.min():g} to {numbers.max():g}"
        return Scaled(numbers, how, Scale.INTERVAL)
    seen = sorted(words.unique())
    levels = levels or next(
        (s for s in _USUAL_SCALES if set(seen) <= set(s)), seen if len(seen) < 3 else []
    )
    if not levels:
        raise HeurlibError(
            f"{table.source}: the order of the labels {roles.listing(seen, 12)} is not known. "
            "Give it from low to high, as in --scale poor,fair,good. Name a label that means no "
            "answer with --missing."
        )
    numbers = words.map({label: place for place, label in enumerate(levels)}).astype(float)
    if numbers.isna().any():
        raise table.fault(
            numbers.isna().idxmax(),
            name,
            "is not on the scale. Add it to --scale, or name it with --missing.",
        )
    how = ", ".join(f"{label} = {n}" for n, label in enumerate(levels))
    if len(levels) > 2:
        return Scaled(numbers, how, Scale.ORDINAL)
    return Scaled(numbers, how, Scale.INTERVAL, levels[-1])
