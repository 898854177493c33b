"""Prolific's demographic export."""

import pandas as pd

from heurlib.inputs.files import values
from heurlib.inputs.files.columns import key
from heurlib.inputs.files.table import Table


def is_withheld(column: pd.Series) -> pd.Series:
    """Where Prolific wrote a placeholder for a participant's data. Older files have a space."""
    return values.keywords(column).str.fullmatch("consent[ _]revoked|data[ _]expired")


def unpack(table: Table) -> Table:
    """The export with its placeholders emptied. Any other table stays as it is."""
    if not {"participantid", "status"} <= set(map(key, table.cells)):
        return table
    withheld = table.cells.apply(is_withheld)
    if not withheld.any(axis=None):
        return table
    note = f"Values that Prolific withheld, which count as missing: {withheld.sum().sum():,}."
    return table.reshaped(table.cells.mask(withheld, "")).noting(note)
