"""A user's table, with the account of what was done to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from heurlib.errors import HeurlibError


@dataclass(frozen=True)
class Table:
    """`original` has the user's columns, and `cells` the same rows with nested values unpacked.

    `rows` gives each one's number in the file. `known` maps roles to the columns that an export's
    layout settles, and `left_out` holds the rows set aside, under the reason.
    """

    source: str
    original: pd.DataFrame
    cells: pd.DataFrame
    rows: pd.Series
    notes: tuple[str, ...] = ()
    left_out: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    known: Mapping[str, str] = field(default_factory=dict)
    semicolons: bool = False

    def noting(self, note: str) -> "Table":
        """The table with one more note for the report."""
        return replace(self, notes=(*self.notes, note))

    def without(self, unwanted: pd.Series, reason: str) -> "Table":
        """The table without the `unwanted` rows, which are listed as left out for this reason."""
        if not unwanted.any():
            return self
        gone = self.cells[unwanted].set_axis(self.rows[unwanted])
        original, cells, rows = (part[~unwanted] for part in (self.original, self.cells, self.rows))
        return replace(
            self,
            original=original,
            cells=cells,
            rows=rows,
            left_out={**self.left_out, reason: gone},
        )

    def reshaped(self, cells: pd.DataFrame, **known: str) -> "Table":
        """With other columns. `cells` may repeat an index, where one row becomes several."""
        rows, cells = self.rows[cells.index].reset_index(drop=True), cells.reset_index(drop=True)
        return replace(self, original=cells, cells=cells, rows=rows, known={**self.known, **known})

    def rows_left_out(self, **columns: str) -> pd.DataFrame:
        """Each one's `row` and `reason`, and under new names its cells in these `columns`."""
        parts = [
            pd.DataFrame({"row": rows.index, "reason": reason}).assign(
                **{
                    new: rows[old].to_numpy() if old in rows else None
                    for new, old in columns.items()
                }
            )
            for reason, rows in self.left_out.items()
        ]
        nothing = pd.DataFrame(columns=["row", "reason", *columns])
        return pd.concat(parts).sort_values("row", ignore_index=True) if parts else nothing

    def why_left_out(self) -> str:
        """For the end of a message: a sentence for each reason, with its number of rows."""
        return "".join(f" Left out, {why}: {len(rows):,}." for why, rows in self.left_out.items())

    def fault(self, at: Any, column: str, problem: str) -> HeurlibError:
        """An error that names the file, the row, the column and the cell's value."""
        value = str(self.cells.at[at, column])
        shown = repr(value if len(value) <= 60 else f"{value[:60]}...")
        return HeurlibError(
            f"{self.source}, row {self.rows[at]}, column '{column}': {shown} {problem}"
        )
