"""A table of ratings as a row per rating, from that shape or from a row per rater or per item."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import pandas as pd

from heurlib.errors import HeurlibError
from heurlib.inputs import example_roles, rating_scales
from heurlib.inputs.files import Table, lists, roles, values

POOLS = "community group pool population ratertype"
USUAL = {
    "rater": f"{roles.PEOPLE} judge subject subjectid coder",
    "item": "item itemid instanceid task taskid exampleid questionid pair pairid stimulus hitid",
    "rating": "rating score label value judgement judgment grade offensiveness relatedness",
    "community": f"{POOLS} gender sex race ethnicity language occupation education age",
}
USUAL_NAMES = " ".join(USUAL.values()).split()
# The columns that a wide table gains when it is made long.
RATER, RATING = "(rater)", "(rating)"
_MEANINGS = {"rater": "who rated", "item": "what was rated", "rating": "what the rater said"}
_NEVER_RATINGS = re.compile(
    r".*(mean|average|median|total|stdev).*|column\d+|unnamed\d+|id|sd|n|index|status|progress|"
    r"finished|(duration|location|timetaken).*|listchoice|" + "|".join(USUAL_NAMES)
)


@dataclass(frozen=True)
class LongTable:
    """A row per rating, with the names of its columns and how each role was understood."""

    table: Table
    rater: str
    items: list[str]
    rating: str
    understood: dict[str, str]


@dataclass(frozen=True)
class Hints:
    """What is known beforehand: the user's flags, and the column of the community."""

    chosen: Mapping[str, str]
    scale: Sequence[str]
    missing: Sequence[str]
    community: str | None


def _several(table: Table, names: str) -> list[str]:
    """Columns named with commas between them, or by a pattern such as `Q*`."""
    parts = [names] if names in table.cells else [part.strip() for part in names.split(",")]
    answers = [name for name in table.cells if name not in table.bookkeeping]
    matches = (
        [name for name in answers if "*" in part and fnmatchcase(name, part)]
        or [roles.named(table, part)]
        for part in parts
    )
    return [name for names_matched in matches for name in names_matched]


def item_columns(table: Table, chosen: Mapping[str, str]) -> list[str]:
    if chosen.get("item"):
        return _several(table, chosen["item"])
    words = [name for name in table.cells if re.fullmatch(r"(word|concept)[12ab]", roles.key(name))]
    column = roles.find(table, "item", USUAL["item"], chosen)
    if column and roles.key(column) == "hitid" and "item_on_page" in table.cells:
        return [column, "item_on_page"]
    return [column] if column else words


def ids(table: Table, columns: list[str]) -> pd.Series:
    """An id for each row. One that is made of several columns is written `a / b`."""
    parts = [values.texts(table.cells[name]).astype(str).str.strip() for name in columns]
    return parts[0].str.cat(parts[1:], sep=" / ") if len(parts) > 1 else parts[0]


def _answered(column: pd.Series) -> pd.Series:
    """The filled cells of a wide table. `None` stays for now, because it may be a rating."""
    words = values.keywords(column)
    return words[~words.isin(values.NO_VALUE - {"none"})]


def _melted(table: Table, columns: list[str], heading: str) -> Table:
    """A row for each cell that is filled. Empty cells of a wide file are not missing ratings."""
    cells = {
        name: values.texts(table.cells[name])[_answered(table.cells[name]).index]
        for name in columns
    }
    parts = [pd.DataFrame({heading: name, RATING: filled}) for name, filled in cells.items()]
    long = pd.concat(parts).sort_index(kind="stable")
    is_empty = ~table.rows.index.to_series().isin(long.index)
    table = table.without(is_empty, "it has no rating")
    others = table.cells.drop(columns=columns).loc[long.index]
    return table.reshaped(others.assign(**{name: long[name].to_numpy() for name in long}))


def _oddly_named(columns: list[str]) -> list[str]:
    """Beside `Q1` to `Q20`, a numeric `years_experience` may be an item, or about the rater."""
    stems = pd.Series([re.sub(r"[\d_.]+$", "", name) for name in columns], columns, dtype=str)
    usual = stems.mode()[0]
    return list(stems.index[stems != usual]) if (stems == usual).mean() >= 0.75 else []


def _off_the_scale(answers: Mapping[str, pd.Series]) -> list[str]:
    """Columns whose typical number lies far outside the range of most columns."""
    numbers = {name: pd.to_numeric(words, errors="coerce") for name, words in answers.items()}
    spread = pd.DataFrame(
        {n: cells.quantile([0, 0.5, 1]) for n, cells in numbers.items()}
    ).T.dropna()
    if spread.empty:
        return []
    low = spread[0].quantile(0.25, interpolation="lower")
    high = spread[1].quantile(0.75, interpolation="lower")
    # The columns of a small study differ by chance, so the scale must be missed by its own width.
    return list(spread.index[rating_scales.far_outside(spread[0.5], low, high)])


def _refuse_repeats(
    table: Table, keys: pd.Series, answers: Mapping[str, pd.Series], role: str
) -> None:
    """A wide table has one row for each rater, or each item. Many rows each make it a long one."""
    repeats = sum(keys[words.index].duplicated().sum() for words in answers.values())
    share = repeats / sum(map(len, answers.values()))
    # A second sitting repeats every column too, but no column then tells a person's rows apart.
    has_ids = any(
        len(words) == len(keys) and not pd.concat([keys, words], axis=1).duplicated().any()
        for words in answers.values()
    )
    if share > 0.5 or (share > 0.25 and has_ids):
        each = "rater" if role == "item" else "item"
        raise HeurlibError(
            f"{table.source} has several rows for each {each}, as a file with a row per rating "
            f"does, but no column is recognised as '{role}'. Name them with --column {role}=NAME "
            f"--column rating=NAME. If each column does stand for one {role}, list them: "
            f"--column 'rating={','.join(list(answers)[:6])}{',...' if len(answers) > 6 else ''}'"
        )


def _shared_words(columns: Mapping[str, pd.Series]) -> list[str]:
    """The words of columns of classes: those that several share, if the columns are not numbers."""
    used = Counter(word for words in columns.values() for word in words.unique())
    shared = [word for word, count in used.items() if count >= max(2, len(columns) / 3)]
    has_numbers = (
        sum(rating_scales.is_numeric(words).mean() > 0.5 for words in columns.values()) > 1
    )
    return [] if has_numbers else shared


def _rating_columns(table: Table, keys: list[str], role: str, hints: Hints) -> list[str]:
    """The columns of a wide table that hold ratings, if nothing speaks against them."""
    other = {*keys, hints.community, *table.bookkeeping}
    filled = {}
    for name in table.cells:
        if name not in other and not _NEVER_RATINGS.fullmatch(roles.key(name)):
            words = _answered(table.cells[name])
            filled[name] = words[~values.is_among(words, hints.missing)]
    classes = () if hints.scale else _shared_words(filled)
    answers = {
        name: words
        for name, words in filled.items()
        if rating_scales.fits(words, hints.scale) or words.isin(classes).mean() > 0.5
    }
    if len(answers) < 2:
        return []
    _refuse_repeats(table, ids(table, keys), answers, role)
    if strays := (role == "item" and _oddly_named(list(answers))) or _off_the_scale(answers):
        stem = re.sub(r"[\d_.]+$", "", next((n for n in answers if n not in strays), ""))
        raise HeurlibError(
            f"{table.source}: {roles.listing(strays)} may or may not be {role}s like the others. "
            f"Say which columns are, as in --column 'rating={stem or '[0-9]'}*'"
        )
    return list(answers)


def _from_wide(table: Table, rater: str | None, items: list[str], hints: Hints) -> LongTable:
    chosen, community = hints.chosen, hints.community
    role, keys = ("item", [rater]) if rater else ("rater", items)
    columns = []
    if keys and chosen.get("rating"):
        columns = _several(table, chosen["rating"])
    elif keys and not any(roles.key(name) in USUAL["rating"].split() for name in table.cells):
        columns = _rating_columns(table, keys, role, hints)
    if len(columns) < 2:  # a long file that lacks a role, not a wide one
        raise roles.missing(table, role, _MEANINGS[role])
    lists.refuse_nested(table, [*keys, *columns])
    understood = {"rater": f"'{rater}'", "item": roles.listing(items), "rating": "those columns"}
    understood[role] = f"the names of {len(columns):,} columns: {roles.listing(columns, 400)}"
    used = list(dict.fromkeys(name for name in (*keys, community, *columns) if name))
    if unused := [name for name in table.cells if name not in used]:
        table = table.noting(f"Columns not used: {roles.listing(unused)}.")
    table = _melted(replace(table, cells=table.cells[used]), columns, f"({role})")
    return LongTable(table, rater or RATER, items or ["(item)"], RATING, understood)


def as_long(table: Table, hints: Hints) -> LongTable:
    """With a column for the rater and one for the item a table is long, and otherwise wide."""
    chosen, community = hints.chosen, hints.community
    items = item_columns(table, chosen)
    rater = roles.find_or_lists(table, "rater", USUAL["rater"], chosen)
    roles.check_in_every_file(table, filter(None, [rater, community, *items]))
    if not (rater and items):
        return _from_wide(table, rater, items, hints)
    answers = example_roles.written_columns(table)
    if not (rating := roles.find_or_lists(table, "rating", USUAL["rating"], chosen, answers)):
        raise roles.missing(table, "rating", _MEANINGS["rating"])
    roles.check_in_every_file(table, [rating])
    table = lists.one_row_each(table, rater, rating, filter(None, [community]))
    lists.refuse_nested(table, [rater, *items, rating])
    understood = {"rater": f"'{rater}'", "item": roles.listing(items), "rating": f"'{rating}'"}
    return LongTable(table, rater, items, rating, understood)
