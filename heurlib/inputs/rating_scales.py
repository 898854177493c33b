"""Ratings as numbers: from numbers, from labels in an order, or from unordered classes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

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
_MOST_CLASSES = 200
# Up to this many whole numbers could as well be codes for classes.
_MOST_POINTS = 20
_LARGE_CODES = [66, 77, 88, 97, 98, 99, 555, 666, 777, 888, 997, 998, 999, 9999]
# With fewer ratings, points of a scale can go unused by chance.
_ENOUGH_TO_SEE_A_GAP = 30
_NUMBER = r"[-+\u2212]?[\d.,' ]*\d(e[-+]?\d+)?"
# As in `4 - good` and `4 (good)`.
_NUMBERED_LABEL = r"^(-?\d+)\s*[-\u2013=:(.]\s*[^\d\s].*"


@dataclass(frozen=True)
class Reading:
    """How a file's ratings become numbers. Each of the `labels` counts as its place among them."""

    kind: Scale
    how: str
    labels: tuple[str, ...] = ()

    @property
    def is_classes(self) -> bool:
        return self.kind is Scale.UNORDERED

    @property
    def higher_label(self) -> str:
        """Of two labels in an order, the one that counts 1."""
        return self.labels[1] if len(self.labels) == 2 and not self.is_classes else ""

    def of(self, table: Table, name: str) -> pd.Series:
        """A column's ratings as numbers. A class that is not among the labels is -1."""
        if not self.labels:
            return _numbers(table, name)
        spelling = class_words if self.is_classes else values.keywords
        places = {label: at for at, label in enumerate(spelling(pd.Series(self.labels)))}
        numbers = spelling(table.cells[name]).map(places).astype(float)
        if self.is_classes and numbers.notna().any():
            return numbers.fillna(-1)
        if numbers.isna().any():
            known = roles.listing(self.labels, 12)
            problem = (
                f"is none of the classes ({known}). Spell the labels alike in both places."
                if self.is_classes
                else f"is not on the scale ({known}). Correct it, add it to --scale, or name it "
                "with --missing."
            )
            raise table.fault(numbers.isna().idxmax(), name, problem)
        return numbers

    def named(self, numbers: pd.Series) -> pd.Series:
        """Numbers as the labels that they stand for."""
        return numbers.map(dict(enumerate(self.labels))) if self.labels else numbers


def class_words(column: pd.Series) -> pd.Series:
    """Cells that name the same class give the same word: `Cat` and `cat.`, or 1 and 1.0."""
    words = values.keywords(column)
    return words.map({w: re.sub(r"^(-?\d+)\.0+$|(?<=\w)\.$", r"\1", w) for w in words.unique()})


def _is_unknown(words: pd.Series) -> pd.Series:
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
    if not scale and is_numeric(words[~absent & ~unknown]).mean() <= 0.5:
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


def _typos(ratings: pd.Series) -> tuple[pd.Series, float, float]:
    """Which ratings lie far outside the usual range, and that range."""
    low = ratings.quantile(0.01, interpolation="higher")
    high = ratings.quantile(0.99, interpolation="lower")
    return far_outside(ratings, low, high), low, high


def width(ratings: pd.Series, reading: Reading) -> float:
    """From one end of the scale to the other, which no typo may stretch. Shares run to 1."""
    if reading.labels:
        return 1.0 if reading.is_classes else max(1.0, len(reading.labels) - 1)
    usual = ratings[~_typos(ratings)[0]]
    return float(usual.max() - usual.min()) or 1.0


def doubts(ratings: pd.DataFrame, reading: Reading) -> list[str]:
    """What the user should check, because a verdict rests on it and the file cannot settle it."""
    if reading.is_classes:
        return [
            f"The ratings are taken as {len(reading.labels)} classes with no order. "
            "If they have one, give it with --scale."
        ]
    if reading.labels:
        return []
    # One typo, such as 44 for 4, can hide a real gap. It is kept, as a scale may have a tail.
    is_far, low, high = _typos(ratings.rating)
    points, found = ratings.rating[~is_far].unique(), []
    if 2 < len(points) <= _MOST_POINTS and (points % 1 == 0).all():
        found.append(
            f"The numbers {points.min():g} to {points.max():g} are taken as a scale, and averaged. "
            "If they are codes for classes, add --unordered."
        )
    for first in ratings[is_far][:1].itertuples():
        found.append(
            f"Check for typos, which can change the verdict. Ratings far outside the usual {low:g} "
            f"to {high:g}: {is_far.sum():,}, such as {first.rating:g} by {first.rater_id[:60]!r} "
            f"for {first.item_id[:60]!r}."
        )
    return found


def _numbers(table: Table, name: str) -> pd.Series:
    words = values.keywords(table.cells[name])
    bare = words.map({word: re.sub(_NUMBERED_LABEL, r"\1", word) for word in words.unique()})
    column = replace(table, cells=bare.to_frame(name))
    numbers = values.numbers(column, name, values.CORRECT_OR_MISSING)
    _refuse_missing_codes(table, name, numbers)
    return numbers


def _refuse_misspelt_scale(table: Table, name: str, words: pd.Series) -> None:
    """One slip of the keyboard must not turn a scale into classes."""
    seen = set(words.unique())
    for levels in (s for s in _USUAL_SCALES if len(seen & set(s)) > 1):
        strays = seen - set(levels)
        if words.isin(strays).mean() < 0.05 and all(
            get_close_matches(s, levels, 1, 0.8) for s in strays
        ):
            problem = "looks like a misspelt point of a scale. Correct it, or add --unordered."
            raise table.fault(words.isin(strays).idxmax(), name, problem)


def as_classes(table: Table, name: str) -> Reading:
    """The classes in their order of appearance, so that no figure depends on their names."""
    cells = table.cells[name]
    spelt = values.names(cells).groupby(class_words(cells), sort=False).first()
    if len(spelt) > _MOST_CLASSES:
        raise HeurlibError(
            f"{table.source}: the column '{name}' has {len(spelt):,} different labels, and the "
            f"limit is {_MOST_CLASSES} classes. If it is free text, name another with --column."
        )
    how = f"{len(spelt)} classes with no order: {roles.listing(sorted(spelt), 12)}"
    return Reading(Scale.UNORDERED, how, tuple(spelt))


def reading_of(
    table: Table, name: str, scale: Sequence[str], *, unordered: bool = False
) -> Reading:
    """How to read this column: as numbers, by `scale`, by a usual scale, or else as classes."""
    words = values.keywords(table.cells[name])
    levels = [values.plain(label) for label in scale]
    if len(set(levels)) < len(levels):
        raise HeurlibError("--scale names a label twice. List each once, from low to high.")
    if unordered and levels:
        raise HeurlibError("--scale gives an order, and --unordered denies one. Leave one out.")
    if unordered:
        return as_classes(table, name)
    if not levels and is_numeric(words).mean() > 0.5:
        return Reading(Scale.INTERVAL, "numbers")
    seen = sorted(words.unique())
    levels = levels or next(
        (s for s in _USUAL_SCALES if set(seen) <= set(s)), seen if len(seen) < 3 else []
    )
    if not levels:
        _refuse_misspelt_scale(table, name, words)
        return as_classes(table, name)
    how = ", ".join(f"{label} = {n}" for n, label in enumerate(levels))
    return Reading(Scale.ORDINAL if len(levels) > 2 else Scale.INTERVAL, how, tuple(levels))
