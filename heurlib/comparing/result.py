"""What `heurlib.compare` returns."""

from dataclasses import dataclass

import pandas as pd

from heurlib.report.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """The tables of a comparison. docs/compare.md describes their columns."""

    _tool, _title = "compare", "Rater pools compared"
    _saved = (
        "communities",
        "items",
        "agreement",
        "systems",
        "consensus",
        "classes",
        "confusion",
        "stand_ins",
        "recall",
    )
    communities: pd.DataFrame
    items: pd.DataFrame
    agreement: pd.DataFrame
    systems: pd.DataFrame
    consensus: pd.DataFrame
    classes: pd.DataFrame
    confusion: pd.DataFrame
    stand_ins: pd.DataFrame
    recall: pd.DataFrame
