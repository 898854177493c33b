"""Ratings from a second file, on the scale of the first: candidates' and systems'."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from heurlib.errors import HeurlibError
from heurlib.inputs import files, rating_scales, rating_shapes, side_files
from heurlib.inputs.account import SideFile
from heurlib.inputs.files import Table, roles, values
from heurlib.inputs.own_ratings import RatingsUpload
from heurlib.inputs.rating_shapes import USUAL, USUAL_NAMES

_CANDIDATES = "model modelname candidate system llm"
_LONE = "(candidate)"


def _long(
    table: Table, upload: RatingsUpload, chosen: Mapping[str, str], missing: Sequence[str]
) -> rating_shapes.LongTable:
    """As for people, but a file may also hold one candidate, and then need not name it."""
    chosen = {
        role: name for role, name in chosen.items() if name in table.cells and role != "community"
    }
    who = roles.find(table, "rater", f"{USUAL['rater']} {_CANDIDATES}", chosen)
    item = roles.find(table, "item", USUAL["item"], chosen)
    rating = roles.find(table, "rating", USUAL["rating"], chosen)
    if who:
        chosen["rater"] = who
    elif item and (rating or table.cells.shape[1] == 2):
        name = PurePath(table.name).stem if rating else table.cells.columns.drop(item)[0]
        table = replace(table, cells=table.cells.assign(**{_LONE: name}))
        chosen |= {"rater": _LONE, "rating": rating or name}
    return rating_shapes.as_long(
        table, rating_shapes.Hints(chosen, upload.reading.labels, missing, None)
    )


def candidates(
    source: files.Source, upload: RatingsUpload, chosen: Mapping[str, str], missing: Sequence[str]
) -> SideFile:
    """Each candidate's first rating of each item that the people rated."""
    table = files.read(source, [*USUAL_NAMES, *_CANDIDATES.split(), *chosen.values()])
    long = _long(table, upload, chosen, missing)
    cells = long.table.cells.assign(**{"(id)": rating_shapes.ids(long.table, long.items)})
    table = replace(long.table, cells=cells)
    rows = pd.DataFrame(
        {
            "rater_id": values.names(cells[long.rater]),
            "item_id": side_files.known_ids(table, "(id)", upload.ratings.item_id),
        }
    )
    table = table.without(rows.rater_id == "", "it names no candidate")
    table = table.without(rows.item_id.isna(), "no person rated its item")
    table = rating_scales.only_answers(table, long.rating, upload.reading.labels, missing)
    table = table.without(
        rows.loc[table.cells.index].duplicated(), "it repeats a candidate and an item"
    )
    if table.cells.empty:
        raise HeurlibError(
            f"{table.source} has no rating of the people's items, whose ids look like "
            f"{upload.ratings.item_id.iloc[0]!r}.{table.why_left_out()}"
        )
    numbers = upload.reading.of(table, long.rating)
    rows = rows.loc[table.cells.index].assign(rating=numbers)
    table = table.noting(f"They are {roles.listing(rows.rater_id.unique(), 10)}.")
    if strangers := (numbers < 0).sum() * upload.reading.is_classes:
        table = table.noting(f"Labels that no person gave, which count as wrong: {strangers:,}.")
    return side_files.accounted(table, rows)


def systems(source: files.Source, upload: RatingsUpload) -> SideFile:
    """Each system's `score` for each item. Where the ratings are classes, that is its class."""

    def classes(table: Table, column: str) -> pd.Series:
        filled = table.without(values.is_blank(table.cells[column]), "")
        return upload.reading.of(filled, column).reindex(table.cells.index)

    cells = classes if upload.reading.is_classes else values.numbers
    return side_files.system_scores(source, upload.ratings, cells)
