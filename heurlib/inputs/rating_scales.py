"""Ratings as numbers: from numbers, from two labels, or from labels in an order."""

import re
from collections.abc import Sequence
from dataclasses import replace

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
    ["low", "medium", "high"],
    ["never", "rarely", "sometimes", "often", "always"],
    ["very poor", "poor", "fair", "good", "excellent"],
    ["poor", "fair", "good", "very good", "excellent"],
    ["strongly disagree", "disagree", "agree", "strongly agree"],
    ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"],
    ["strongly disagree", "disagree", "neither agree nor disagree", "agree", "strongly agree"],
]
_MISSING_CODES = [77, 88, 98, 99, 999, 9999]
_NUMBER = r"[-+\u2212]?[\d.,' ]*\d(e[-+]?\d+)?"
# As in `4 - good` and `4 (good)`.
_NUMBERED_LABEL = r"^(-?\d+)\s*[-\u2013=:(.]\s*[^\d\s].*"


def is_unknown(words: pd.Series) -> pd.Series:
    return words.map({word: bool(re.fullmatch(_UNKNOWN, word)) for word in words.unique()}).astype(
        bool
    )


def is_numeric(words: pd.Series) -> pd.Series:
    verdicts = {
        w: bool(re.fullmatch(_NUMBER, w) or re.match(_NUMBERED_LABEL, w)) for w in words.unique()
    }
    return words.map(verdicts).astype(bool)


def fits(words: pd.Series, scale: Sequence[str]) -> bool:
    """Whether most of these answers look like ratings."""
    known = {
        values.plain(label) for labels in ([scale] if scale else _USUAL_SCALES) for label in labels
    }
    return bool(len(words) and (words.isin(known) | is_numeric(words)).mean() > 0.5)


def _far_outside(numbers: pd.Series, low: float, high: float) -> pd.Series:
    """Further from the range than it is wide. A range of one value has no width to judge by."""
    return ~numbers.between(2 * low - high, 2 * high - low) & (high > low)


def _refuse_missing_codes(table: Table, name: str, numbers: pd.Series) -> None:
    """Statistics packages write -99 or 999 for no answer. A few would swamp every mean."""
    coded = numbers.abs().isin(_MISSING_CODES)
    low, high = numbers[~coded].min(), numbers[~coded].max()
    if (far := coded & _far_outside(numbers, low, high)).any():
        problem = f"looks like a code for no answer: the rest run from {low:g} to {high:g}."
        raise table.fault(far.idxmax(), name, f"{problem} Empty such cells.")


def doubts(ratings: pd.DataFrame) -> list[str]:
    """One typo, such as 44 for 4, can hide a real gap. It is kept, as a scale may have a tail."""
    low = ratings.rating.quantile(0.01, interpolation="higher")
    high = ratings.rating.quantile(0.99, interpolation="lower")
    far = ratings[_far_outside(ratings.rating, low, high)]
    if far.empty:
        return []
    first = far.iloc[0]
    return [
        f"Check for typos, which can change the verdict. Ratings far outside the usual {low:g} to "
        f"{high:g}: {len(far):,}, such as {first.rating:g} by {first.rater_id[:60]!r} "
        f"for {first.item_id[:60]!r}."
    ]


def as_numbers(table: Table, name: str, scale: Sequence[str]) -> tuple[pd.Series, str, Scale]:
    """The ratings, how they were read, and what kind of scale they are on."""
    words = values.keywords(table.cells[name])
    levels = [values.plain(label) for label in scale]
    if len(set(levels)) < len(levels):
        raise HeurlibError("--scale names a label twice. List each once, from low to high.")
    if not levels and is_numeric(words).mean() > 0.5:
        bare = words.map({word: re.sub(_NUMBERED_LABEL, r"\1", word) for word in words.unique()})
        numbers = values.numbers(replace(table, cells=bare.to_frame(name)), name)
        _refuse_missing_codes(table, name, numbers)
        return numbers, f"numbers from {numbers.min():g} to {numbers.max():g}", Scale.INTERVAL
    seen = sorted(words.unique())
    levels = levels or next(
        (s for s in _USUAL_SCALES if set(seen) <= set(s)), seen if len(seen) < 3 else []
    )
    if not levels:
        raise HeurlibError(
            f"{table.source}: the order of the labels {roles.listing(seen, 12)} is not known. "
            "Give it from low to high, as in --scale poor,fair,good"
        )
    numbers = words.map({label: place for place, label in enumerate(levels)}).astype(float)
    if numbers.isna().any():
        raise table.fault(numbers.isna().idxmax(), name, "is not on the scale. Add it to --scale.")
    how = ", ".join(f"{label} = {n}" for n, label in enumerate(levels))
    return numbers, how, Scale.ORDINAL if len(levels) > 2 else Scale.INTERVAL
