"""What was understood of a user's files, in a few lines that are printed before any verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from textwrap import shorten

import pandas as pd

from heurlib.inputs.files.values import printable

_ROWS_NAMED = 8
_LONGEST_LINE = 400


@dataclass(frozen=True)
class SideFile:
    """The `rows` of a second file, a `note` on it, and its rows that were `left_out`."""

    rows: pd.DataFrame
    note: str
    left_out: pd.DataFrame


def side_rows_left_out(side_files: Iterable[SideFile]) -> pd.DataFrame:
    parts = [side.left_out for side in side_files if len(side.left_out)]
    return pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(
        columns=["file", "row", "reason"]
    )


def left_out_lines(left_out: pd.DataFrame) -> list[str]:
    """For each reason, how many were left out and where the first few stand."""
    lines = []
    for reason, rows in left_out.groupby("reason", sort=False):
        places = rows.filter(["file", "row"]).drop_duplicates()
        named = places[:_ROWS_NAMED].astype(str).agg(":".join, axis=1)
        more = " and more" if len(places) > _ROWS_NAMED else ""
        lines.append(f"{len(rows):,} left out: {reason} (row {', '.join(named)}{more}).")
    return lines


def printed(
    understood: Mapping[str, str], notes: Iterable[str], kept: str, left_out: pd.DataFrame
) -> str:
    """Each role's column, the notes, and what was kept and left out, for a terminal."""
    roles = [f"{role}: {how}" for role, how in understood.items() if how]
    lines = [*roles, *notes, kept, *(left_out_lines(left_out) or ["Nothing is left out."])]
    short = (shorten(printable(line), _LONGEST_LINE, placeholder=" ...") for line in lines)
    return "\n".join(f"  {line}" for line in short)
