"""What describes a feature, and what describes a heuristic."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

Formula = Callable[[pd.DataFrame], pd.Series]


@dataclass(frozen=True, repr=False)
class Feature:
    """One way to measure a heuristic.

    `measure` takes the examples, with the columns of `with_counts`, and gives a number for each.
    An annotator's trace is the mean of those, unless `from_means` derives it from other traces.
    """

    name: str
    heuristic: str
    more_heuristic: Literal["low", "high"]
    needs: tuple[str, ...]
    description: str
    measure: Formula
    from_means: Formula | None = None

    def __repr__(self) -> str:
        return f"<feature {self.name}>"

    @property
    def sign(self) -> int:
        """The factor that makes larger values mean more heuristic use."""
        return 1 if self.more_heuristic == "high" else -1


@dataclass(frozen=True, kw_only=True, repr=False)
class Heuristic(Feature):
    """The feature that stands for a heuristic, with all that the audit needs to know about it.

    `weight` is its share in the audit's score, where 0 leaves it out. `wording` is a reason for a
    flag, with two blanks for numbers, which `shown_as` may convert. `skip_rule` takes the examples
    and the feature's values, and says why those would mislead the audit, if they would.
    Only a heuristic that is `in_paper` enters the notebooks' traces and `pca`.
    """

    weight: float
    wording: str = ""
    shown_as: Callable[[float], float] = float
    skip_rule: Callable[[pd.DataFrame, pd.Series], str] = lambda examples, values: ""
    in_paper: bool = True
