"""A user's ratings, long or wide, in the project's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from heurlib.errors import HeurlibError
from heurlib.inputs import account, files, rating_scales, rating_shapes, side_files
from heurlib.inputs.files import Table, lists, prolific, roles, values
from heurlib.inputs.rating_shapes import POOLS, USUAL, USUAL_NAMES, LongTable

_MOST_COMMUNITIES = 20
_ONE_POOL = "all raters"


@dataclass(frozen=True)
class RatingsUpload:
    """A user's ratings, with an account of how they were read and what was left out.

    `rows` has each rating's row in its file.
    """

    ratings: pd.DataFrame
    rows: pd.Series
    name: str
    understood: dict[str, str]
    notes: tuple[str, ...]
    left_out: pd.DataFrame
    reading: rating_scales.Reading
    side_files: tuple[account.SideFile, ...]

    @property
    def kept(self) -> str:
        sizes = self.ratings.groupby("community").rater_id.nunique()
        pools = ", ".join(f"{size:,} in '{name}'" for name, size in sizes.items())
        return (
            f"Kept: {len(self.ratings):,} ratings of {self.ratings.item_id.nunique():,} items, "
            f"by {sizes.sum():,} raters ({pools})."
        )


def _community_column(table: Table, chosen: Mapping[str, str]) -> str | None:
    """A column that says it is the pool comes before one that merely could be, such as age."""
    return roles.find(table, "community", POOLS, chosen) or roles.find(
        table, "community", USUAL["community"], chosen
    )


def _community_names(table: Table, name: str, missing: Sequence[str]) -> pd.Series:
    """Empty where the community is not known. A number in `missing` is a code of the ratings'."""
    lists.refuse_nested(table, [name])
    words = [code for code in missing if code.strip("-+ .0123456789")]
    unknown = prolific.is_withheld(table.cells[name]) | values.is_among(table.cells[name], words)
    return values.names(table.cells[name]).mask(unknown, "")


def _listed_communities(
    source: files.Source, chosen: Mapping[str, str], raters: pd.Series, missing: Sequence[str]
) -> tuple[pd.Series, str, account.SideFile]:
    table = files.read(source, [*USUAL_NAMES, *chosen.values()])
    same = {"rater": chosen["rater"]} if chosen.get("rater") in table.cells else {}
    who = roles.find(table, "rater", USUAL["rater"], same)
    others = [name for name in table.cells if name != who]
    group = _community_column(table, chosen) or (others[0] if len(others) == 1 else None)
    if not who:
        raise roles.missing(table, "rater", "who rated")
    if not group:
        raise roles.missing(table, "community", "the rater's pool")
    known = pd.DataFrame(
        {
            "id": side_files.known_ids(table, who, raters),
            "community": _community_names(table, group, missing),
        }
    )
    table = table.without(known.id.isna(), "its rater gave no rating")
    table = table.without(known.community == "", "it has no community")
    known = known.loc[table.cells.index].drop_duplicates()
    if known.id.duplicated().any():
        raise table.fault(
            known.id.duplicated().idxmax(), who, "is listed with two communities. Keep one."
        )
    communities = raters.map(known.set_index("id").community).fillna("").astype(str)
    return communities, f"'{group}' in the file of raters", side_files.accounted(table, known)


def _communities_by_name(raters: pd.Series) -> tuple[pd.Series, str]:
    """With a row per item, the columns `crowd_1` and `crowd_2` are one community."""
    prefixes = raters.str.replace(r"[\s_.]+\d+$", "", regex=True)
    members = (f"{name}: {roles.listing(ids.unique())}" for name, ids in raters.groupby(prefixes))
    return prefixes, f"the raters' names without their numbers ({'; '.join(members)})"


def _noting_repeats(long: LongTable, table: Table, ratings: pd.DataFrame, *, sure: bool) -> Table:
    if ratings["repeat"].mean() > 0.5 and not sure:
        raise HeurlibError(
            f"{table.source}: most ratings repeat a rater and an item, so "
            f"{long.understood['item']} may not tell the items apart. Name all the columns that "
            "do, as in --column item=A,B. If raters did see items that often, confirm it with "
            f"--column item={','.join(long.items)}"
        )
    if repeats := ratings["repeat"].sum():
        table = table.noting(
            f"Repeated ratings, which count for intra-rater agreement only: {repeats:,}."
        )
    if several := (ratings.groupby("rater_id").community.nunique() > 1).sum():
        table = table.noting(
            f"Rater ids in several communities, which count as a rater in each: {several:,}."
        )
    return table


def read(
    source: files.Source,
    chosen: Mapping[str, str],
    raters: files.Source | None = None,
    scale: Sequence[str] = (),
    *,
    header: Sequence[str] | None = None,
    missing: Sequence[str] = (),
    unordered: bool = False,
) -> RatingsUpload:
    """Read a long or wide table. `chosen` maps roles to columns, and `scale` orders labels."""
    roles.check_roles(chosen, USUAL)
    table = files.read(source, [*USUAL_NAMES, "word1", "word2", *chosen.values()], header)
    column = _community_column(table, chosen) if raters is None else None
    long = rating_shapes.as_long(table, rating_shapes.Hints(chosen, scale, missing, column))
    table, understood, sides = long.table, dict(long.understood), []
    who, what = values.names(table.cells[long.rater]), rating_shapes.ids(table, long.items)
    if raters is not None:
        community, understood["community"], side = _listed_communities(raters, chosen, who, missing)
        table, sides = table.noting(f"Raters: {side.note}"), [side]
    elif column:
        community, understood["community"] = _community_names(table, column, missing), f"'{column}'"
    else:
        community, understood["community"] = _communities_by_name(who)
        if long.rater != rating_shapes.RATER or chosen.get("community") == "":
            community = pd.Series(_ONE_POOL, who.index)
            understood["community"] = (
                "no column, so all are one pool. To compare pools, add --column community=NAME "
                "or --raters FILE"
            )
    table = table.without(who == "", "it has no rater")
    table = table.without(what.str.strip(" /") == "", "it has no item")
    table = table.without(community == "", "its rater has no community")
    table = rating_scales.only_answers(table, long.rating, scale, missing)
    names = sorted(community[table.cells.index].unique())
    if not 1 <= len(names) <= _MOST_COMMUNITIES:
        raise HeurlibError(
            f"{table.source}: a comparison takes 1 to {_MOST_COMMUNITIES} communities, and "
            f"{understood['community']} gives {len(names)} ({roles.listing(names, 5)})."
            f"{table.why_left_out()} Choose another with --column community=NAME, or none "
            "with --column community="
        )
    reading = rating_scales.reading_of(table, long.rating, scale, unordered=unordered)
    numbers = reading.of(table, long.rating)
    span = "" if reading.labels else f" from {numbers.min():g} to {numbers.max():g}"
    understood["rating"] += f", read as {reading.how}{span}"
    ratings = pd.DataFrame(
        {"rater_id": who, "item_id": what, "rating": numbers, "community": community},
        table.cells.index,
    )
    ratings["repeat"] = ratings.duplicated(["community", "rater_id", "item_id"])
    sure = "item" in chosen or long.rating == rating_shapes.RATING
    table = _noting_repeats(long, table, ratings, sure=sure)
    return RatingsUpload(
        ratings.reset_index(drop=True),
        table.rows,
        table.name,
        understood,
        table.notes,
        table.rows_left_out(),
        reading,
        tuple(sides),
    )
