"""A user's ratings, long or wide, in the project's columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import pandas as pd

from heurlib.data.tables import Scale
from heurlib.errors import HeurlibError
from heurlib.inputs import files, rating_scales
from heurlib.inputs.files import Table, roles, values

_POOLS = "community group pool population ratertype"
USUAL = {
    "rater": f"{roles.PEOPLE} judge subject subjectid coder",
    "item": "item itemid instanceid task taskid exampleid questionid pair pairid stimulus hitid",
    "rating": "rating score label value judgement judgment grade offensiveness relatedness",
    "community": f"{_POOLS} gender sex race ethnicity language occupation education age",
}
_USUAL_NAMES = " ".join(USUAL.values()).split()
_NEVER_RATINGS = re.compile(
    r".*(mean|average|median|total|stdev).*|column\d+|unnamed\d+|id|sd|n|index|status|progress|finished|"
    r"(duration|location|timetaken).*|listchoice|" + "|".join(_USUAL_NAMES)
)
_MOST_COMMUNITIES = 20


@dataclass(frozen=True)
class RatingsUpload:
    """A user's ratings, with an account of how they were read and what was left out."""

    ratings: pd.DataFrame
    source: str
    understood: dict[str, str]
    notes: tuple[str, ...]
    left_out: pd.DataFrame
    scale: Scale


def _several(table: Table, names: str) -> list[str]:
    """Columns named with commas between them, or by a pattern such as `Q*`."""
    parts = [names] if names in table.cells else [part.strip() for part in names.split(",")]
    matches = (
        [c for c in table.cells if "*" in part and fnmatchcase(c, part)]
        or [roles.named(table, part)]
        for part in parts
    )
    return [name for names_matched in matches for name in names_matched]


def _community_column(table: Table, chosen: Mapping[str, str]) -> str | None:
    """A column that says it is the pool comes before one that merely could be, such as age."""
    return roles.find(table, "community", _POOLS, chosen) or roles.find(
        table, "community", USUAL["community"], chosen
    )


def _item_columns(table: Table, chosen: Mapping[str, str]) -> list[str]:
    if chosen.get("item"):
        return _several(table, chosen["item"])
    words = [name for name in table.cells if re.fullmatch(r"(word|concept)[12ab]", roles.key(name))]
    column = roles.find(table, "item", USUAL["item"], chosen)
    if column and roles.key(column) == "hitid" and "item_on_page" in table.cells:
        return [column, "item_on_page"]
    return [column] if column else words


def item_ids(table: Table, columns: list[str]) -> pd.Series:
    parts = [values.texts(table.cells[name]).astype(str).str.strip() for name in columns]
    return parts[0].str.cat(parts[1:], sep=" / ") if len(parts) > 1 else parts[0]


def _answered(column: pd.Series) -> pd.Series:
    words = values.keywords(column)
    return words[~words.isin(values.NO_VALUE)]


def _melted(table: Table, columns: list[str], heading: str) -> Table:
    """A row for each cell that is filled. Empty cells of a wide file are not missing ratings."""
    others = table.cells.drop(columns=columns)
    parts = [
        pd.DataFrame(
            {
                heading: name,
                "(rating)": values.texts(table.cells[name])[_answered(table.cells[name]).index],
            }
        )
        for name in columns
    ]
    long = pd.concat(parts).sort_index(kind="stable")
    return table.reshaped(
        others.loc[long.index].assign(**{name: long[name].to_numpy() for name in long})
    )


def _refuse_stray_columns(table: Table, columns: list[str]) -> None:
    """Beside `Q1` to `Q20`, a numeric `years_experience` may be an item, or about the rater."""
    stems = pd.Series([re.sub(r"[\d_.]+$", "", name) for name in columns], dtype=str)
    counts = stems.value_counts()
    if len(counts) > 1 and counts.iloc[0] >= 0.75 * len(columns):
        strays = [
            name for name, stem in zip(columns, stems, strict=True) if stem != counts.index[0]
        ]
        raise HeurlibError(
            f"{table.source}: {roles.listing(strays)} may or may not be items like the others. "
            f"Say which columns are, as in --column 'rating={counts.index[0] or '[0-9]'}*'"
        )


def _as_long(
    table: Table, chosen: Mapping[str, str], scale: Sequence[str], community: str | None
) -> tuple[Table, str, list[str], str, dict[str, str]]:
    rater, items = roles.find(table, "rater", USUAL["rater"], chosen), _item_columns(table, chosen)
    understood = {"rater": f"'{rater}'", "item": roles.listing(items)}
    if rater and items:
        if not (rating := roles.find(table, "rating", USUAL["rating"], chosen)):
            raise roles.missing(table, "rating", "what the rater said")
        return table, rater, items, rating, understood | {"rating": f"'{rating}'"}
    absent = roles.missing(
        table, *(("item", "what was rated") if rater else ("rater", "who rated"))
    )
    if not rater and not items:
        raise absent
    if chosen.get("rating"):
        columns = _several(table, chosen["rating"])
    elif any(roles.key(name) in USUAL["rating"].split() for name in table.cells):
        raise absent  # a long file that lacks a role, not a wide one
    else:
        rest = [
            n
            for n in table.cells
            if n not in (rater, community, *items) and not _NEVER_RATINGS.fullmatch(roles.key(n))
        ]
        columns = [name for name in rest if rating_scales.fits(_answered(table.cells[name]), scale)]
        _refuse_stray_columns(table, columns if rater else [])
    if len(columns) < 2:
        raise absent
    role = "item" if rater else "rater"
    understood |= {
        role: f"the names of {len(columns):,} columns: {roles.listing(columns, 400)}",
        "rating": "those columns",
    }
    used = [name for name in (rater, community, *items) if name]
    if unused := [name for name in table.cells if name not in {*used, *columns}]:
        table = table.noting(f"Columns not used: {roles.listing(unused)}.")
    table = _melted(replace(table, cells=table.cells[[*used, *columns]]), columns, f"({role})")
    return table, rater or "(rater)", items or ["(item)"], "(rating)", understood


def _communities_of(
    source: files.Source, chosen: Mapping[str, str], raters: pd.Series
) -> tuple[pd.Series, str]:
    table = files.read(source, [*_USUAL_NAMES, *chosen.values()])
    same = {"rater": chosen["rater"]} if chosen.get("rater") in table.cells else {}
    who = roles.find(table, "rater", USUAL["rater"], same)
    others = [name for name in table.cells if name != who]
    group = _community_column(table, chosen) or (others[0] if len(others) == 1 else None)
    if not who:
        raise roles.missing(table, "rater", "who rated")
    if not group:
        raise roles.missing(table, "community", "the rater's pool")
    known = pd.DataFrame(
        {"id": values.keywords(table.cells[who]), "community": values.names(table.cells[group])}
    )
    known = known[known.community != ""].drop_duplicates()
    if known.id.duplicated().any():
        raise table.fault(
            known.id.duplicated().idxmax(), who, "is listed with two communities. Keep one."
        )
    communities = (
        values.keywords(raters).map(known.set_index("id").community).fillna("").astype(str)
    )
    return communities, f"'{group}' in the file of raters"


def read(
    source: files.Source,
    chosen: Mapping[str, str],
    raters: files.Source | None = None,
    scale: Sequence[str] = (),
) -> RatingsUpload:
    """Read a long or wide table. `chosen` maps roles to columns, and `scale` orders labels."""
    roles.check_roles(chosen, USUAL)
    table = files.read(source, [*_USUAL_NAMES, "word1", "word2", *chosen.values()])
    column = _community_column(table, chosen) if raters is None else None
    no_community = roles.missing(table, "community", "the pool of the rater")
    table, rater, items, rating, understood = _as_long(table, chosen, scale, column)
    who, what = values.names(table.cells[rater]), item_ids(table, items)
    if raters is not None:
        community, understood["community"] = _communities_of(raters, chosen, who)
    elif column:
        community, understood["community"] = values.names(table.cells[column]), f"'{column}'"
    elif (
        rater == "(rater)"
        and (prefixes := who.str.replace(r"[\s_.]+\d+$", "", regex=True)).nunique() > 1
    ):
        members = (
            f"{name}: {roles.listing(raters_in_it.unique())}"
            for name, raters_in_it in who.groupby(prefixes)
        )
        community = prefixes
        understood["community"] = f"the raters' names without their numbers ({'; '.join(members)})"
    else:
        raise HeurlibError(f"{no_community} Or give --raters FILE.")
    words, on_scale = values.keywords(table.cells[rating]), [values.plain(label) for label in scale]
    unusable = {
        "it has no rater": who == "",
        "it has no item": what.str.strip(" /") == "",
        "its rater has no community": community.isin(["", *values.WITHHELD]),
        "it has no rating": words.isin(values.NO_VALUE) & ~words.isin(on_scale),
        "the rater did not know": rating_scales.is_unknown(words) & ~words.isin(on_scale),
    }
    for reason, rows in unusable.items():
        table = table.without(rows[table.cells.index], reason)
    names = sorted(community[table.cells.index].unique())
    if not 2 <= len(names) <= _MOST_COMMUNITIES:
        raise HeurlibError(
            f"{table.source}: a comparison takes 2 to {_MOST_COMMUNITIES} communities, and "
            f"{understood['community']} gives {len(names)} ({roles.listing(names, 5)})."
            f"{table.why_left_out()} Choose another with --column community=NAME."
        )
    numbers, how, kind = rating_scales.as_numbers(table, rating, scale)
    understood["rating"] += f", read as {how}"
    ratings = pd.DataFrame(
        {"rater_id": who, "item_id": what, "rating": numbers, "community": community}, numbers.index
    )
    ratings["repeat"] = ratings.duplicated(["community", "rater_id", "item_id"])
    if repeats := ratings["repeat"].sum():
        table = table.noting(
            f"Repeated ratings, which count for intra-rater agreement only: {repeats:,}."
        )
    if several := (ratings.groupby("rater_id").community.nunique() > 1).sum():
        table = table.noting(
            f"Rater ids in several communities, which count as a rater in each: {several:,}."
        )
    return RatingsUpload(
        ratings.reset_index(drop=True),
        table.source,
        understood,
        table.notes,
        table.rows_left_out(),
        kind,
    )
