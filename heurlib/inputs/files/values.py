"""Cells as text, numbers, truth values and times. Nothing is typed until its role is known."""

import ast
import json
import re
import unicodedata
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from heurlib.inputs.files.table import Table

NO_VALUE = {"", "-", "\N{EN DASH}", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
# What Prolific writes in place of a participant's data.
WITHHELD = ["CONSENT_REVOKED", "DATA_EXPIRED"]
_TRUTH = {
    "true": 1.0,
    "yes": 1.0,
    "1": 1.0,
    "1.0": 1.0,
    "false": 0.0,
    "no": 0.0,
    "0": 0.0,
    "0.0": 0.0,
}
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{0}\d{{3}})+"
_ZONES = {"PST": "-0800", "PDT": "-0700", "GMT": "+0000", "UTC": "+0000"}


def as_text(value: Any) -> str:
    """A cell as text. A missing value is empty, and a whole number has no decimal point."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return " ".join(map(as_text, value))
    if pd.isna(value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def texts(column: pd.Series) -> pd.Series:
    """The cells as Python strings. An absent value is empty."""
    if column.dtype == object and pd.api.types.infer_dtype(column, skipna=False) == "string":
        return column.rename(None)
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # lists cannot be hashed
        return pd.Series([as_text(value) for value in column], column.index, dtype=object)
    spelt = np.array([*map(as_text, distinct.tolist()), ""], dtype=object)
    return pd.Series(spelt[codes], column.index, dtype=object)


def plain(text: str) -> str:
    """A keyword without the differences that a person would not see or mean."""
    return unicodedata.normalize("NFKC", text).replace("\u200b", "").strip().casefold()


def keywords(column: pd.Series) -> pd.Series:
    """The cells as `plain` text, for comparing with words that we know."""
    codes, distinct = pd.factorize(texts(column))
    return pd.Series(
        pd.Index([plain(text) for text in distinct], dtype=str).take(codes), column.index
    )


def names(column: pd.Series) -> pd.Series:
    """Ids in which spellings that differ only in case or outer spaces take the commonest one."""
    spelt, key = texts(column).astype(str).str.strip(), keywords(column)
    usual = pd.DataFrame({"key": key, "name": spelt}).value_counts().reset_index()
    return key.map(usual.drop_duplicates("key").set_index("key").name).astype(str)


def is_blank(column: pd.Series) -> pd.Series:
    return pd.Series(
        [not text or text.isspace() for text in texts(column)], column.index, dtype=bool
    )


def decoded(value: Any) -> Any:
    """A list or object that was saved as JSON or as Python prints it. All else stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
        # Python would read the strings of a printed numpy array, ['a' 'b'], as one.
        if not re.search(r"""['"]\s+['"]""", value):
            not_python = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
            with suppress(*not_python), warnings.catch_warnings(action="ignore"):
                return ast.literal_eval(value.strip())
    return value


def truths(column: pd.Series) -> pd.Series:
    """1, 0, or missing for whatever is neither."""
    return keywords(column).map(_TRUTH).astype(float)


def _with_decimal_points(table: Table, name: str, text: pd.Series) -> pd.Series:
    commas = text[text.str.contains(",", regex=False)]
    if commas.empty:
        return text
    grouping = commas.str.fullmatch(_GROUPED.format(",") + r"(?:\.\d+)?")
    points = text[text.str.contains(".", regex=False)]
    if grouping.all() and (len(points) or (commas.str.count(",") > 1).any()):
        return text.str.replace(",", "")
    if grouping.all() and not table.semicolons:
        raise table.fault(
            commas.index[0],
            name,
            "could have a decimal comma or a thousands separator. Write 1.234 or 1234.",
        )
    grouped = text.str.fullmatch(_GROUPED.format(r"\.") + r"(?:,\d+)?")
    return text.mask(grouped, text.str.replace(".", "")).str.replace(",", ".")


def time_unit(name: str) -> tuple[str, float]:
    """The unit that a column's name ends in, and its length in seconds."""
    if re.search(r"(minutes|(?<![a-z])mins?)\W*$", plain(name)):
        return "minutes", 60
    if re.search(r"(milliseconds|(?<![a-z])ms)\W*$", plain(name)):
        return "milliseconds", 0.001
    return "seconds", 1


def numbers(table: Table, name: str, *, durations: bool = False) -> pd.Series:
    """With `durations`, seconds: from `1:05`, `0:01:05`, `65 s`, or a number in the name's unit."""
    column = table.cells[name]
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    text = keywords(column).str.replace("\N{MINUS SIGN}", "-").str.replace(r"[ ']", "", regex=True)
    text = text.mask(text.isin(NO_VALUE), "")
    unit: pd.Series | float = 1
    if durations:
        bare = text.str.replace(r"(\d)s(ec(ond)?s?)?$", r"\1", regex=True)
        unit = pd.Series(float(time_unit(name)[1]), text.index).where(bare == text, 1)
        text = bare
    text = _with_decimal_points(table, name, text)
    parsed = pd.to_numeric(text, errors="coerce").astype(float) * unit
    if durations and (clock := text.str.fullmatch(r"\d+(:[0-5]\d){1,2}(\.\d+)?")).any():
        parsed[clock] = [np.polyval([float(p) for p in t.split(":")], 60) for t in text[clock]]
    if (unread := ~np.isfinite(parsed) & (text != "")).any():
        raise table.fault(unread.idxmax(), name, "is not a number. Correct it, or empty the cell.")
    return parsed


def moments(table: Table, name: str) -> pd.Series:
    """Dates and times, as seconds since 1970. Only the order matters where a date is ambiguous."""
    text = texts(table.cells[name]).astype(str).str.strip()
    for zone, offset in _ZONES.items():
        text = text.str.replace(f" {zone} ", f" {offset} ")
    blank = text.str.lower().isin(NO_VALUE)
    # A year comes before its month, so only a date that ends in the year can be read two ways.
    two_ways = text.str.match(r"\d{1,2}[./-]\d{1,2}[./-]").any()
    readings = []
    with warnings.catch_warnings(action="ignore"):
        for options in ({"format": "ISO8601"}, {}, {"dayfirst": True})[: 3 if two_ways else 2]:
            parsed = pd.to_datetime(text.mask(blank), errors="coerce", utc=True, **options)
            readings.append((parsed - pd.Timestamp(0, tz="UTC")).dt.total_seconds())
    whole = [reading for reading in readings if (reading.notna() | blank).all()]
    if not whole:
        at = (max(readings, key=pd.Series.count).isna() & ~blank).idxmax()
        raise table.fault(at, name, "is not a date like the others. Write 2024-05-31 14:00:00.")
    if (differs := (whole[0].rank() != whole[-1].rank()) & ~blank).any():
        raise table.fault(differs.idxmax(), name, "could be day or month first. Write 2024-05-31.")
    return whole[0]
