"""How much of a feature's spread lies between annotators, and how much within each."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats


@dataclass(frozen=True)
class Components:
    """Variance between annotators and within them, and the p-value that they do not differ."""

    between: float
    within: float
    p: float
    least_between: float = np.nan

    def cautious(self) -> "Components":
        """For a forecast: a few annotators tell little of their spread, so take its 80% floor."""
        return replace(self, between=self.least_between)

    def reliability(self, observations: float) -> float:
        """between / (between + within / n): how much of the spread of means over n is real."""
        total = self.between + self.within / observations
        return self.between / total if total > 0 else np.nan

    def observations_for(self, reliability: float) -> float:
        """The observations per annotator that would give this reliability."""
        if not self.between > 0:
            return np.nan
        return max(1.0, reliability / (1 - reliability) * self.within / self.between)


def variance_components(values: pd.Series, writers: pd.Series) -> Components:
    """One-way random-effects analysis of variance, for groups of unequal size."""
    groups = values.dropna().groupby(writers).agg(["count", "mean", "var"])
    sizes, total, people = groups["count"], groups["count"].sum(), len(groups)
    if people < 2 or total == people:
        return Components(np.nan, np.nan, np.nan)
    within = ((sizes - 1) * groups["var"]).sum() / (total - people)
    among = (sizes * (groups["mean"] - values.mean()) ** 2).sum() / (people - 1)
    usual_size = (total - (sizes**2).sum() / total) / (people - 1)
    p = stats.f.sf(among / max(within, 1e-12), people - 1, total - people)
    least = among / stats.f.ppf(0.8, people - 1, total - people)
    between, least_between = (max(0.0, (part - within) / usual_size) for part in (among, least))
    return Components(between, within, p, least_between)
