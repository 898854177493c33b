"""Annotator traces, and their first principal component."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from heurlib.errors import HeurlibError
from heurlib.heuristics.catalogue import BY_NAME, CHOSEN_FEATURES, FEATURES
from heurlib.heuristics.features import finite
from heurlib.heuristics.records import Feature


def trace(
    measures: pd.DataFrame, min_examples: int = 5, features: Sequence[Feature] = FEATURES
) -> pd.DataFrame:
    """Each annotator's traces: a row for everyone with `min_examples`, and a column per feature.

    A trace is the mean of the feature over their examples, except that the logs and the ratio of
    table 1 are taken of the means. `measures` comes from `measure`.
    """
    groups = measures.drop(columns="example_id").groupby("annotator_id")
    means = groups.mean()[groups.size().to_numpy() >= min_examples]
    with np.errstate(divide="ignore", invalid="ignore"):
        derived = {
            f.name: f.from_means(means) for f in features if f.from_means and f.name in means
        }
    return finite(means.assign(**derived))


@dataclass(frozen=True)
class Component:
    """A first principal component. As in the paper, a high score means *less* heuristic use."""

    centre: pd.Series
    scale: pd.Series
    loadings: pd.Series
    explained: float

    def score(self, values: pd.DataFrame) -> pd.Series:
        """Project rows onto the component. An undefined value counts as average."""
        standard = (values[self.loadings.index] - self.centre) / self.scale
        return (standard.fillna(0) @ self.loadings).rename("pca")


def first_component(traces: pd.DataFrame, chosen: Mapping[str, str] = CHOSEN_FEATURES) -> Component:
    """The first principal component of the chosen features, each standardised.

    pca = Σ loading · (trace - mean) / sd. The result has the `loadings`, the share of variance
    `explained`, and a method `score`. A feature that is absent or constant is left out.
    """
    names = [name for name in chosen.values() if name in traces and traces[name].nunique() > 1]
    if len(traces) < 3 or not names:
        raise HeurlibError(
            f"A principal component needs at least 3 annotators whose traces differ, and "
            f"{len(traces)} are traced. Lower min_examples, or collect more examples."
        )
    centre, scale = traces[names].mean(), traces[names].std(ddof=0)
    standard = ((traces[names] - centre) / scale).fillna(0)
    _, singular, axes = np.linalg.svd(standard.to_numpy(), full_matrices=False)
    # A component's sign is arbitrary: point it away from the features' heuristic directions.
    towards_heuristic = axes[0] @ [BY_NAME[name].sign for name in names] > 0
    loadings = pd.Series(-axes[0] if towards_heuristic else axes[0], index=names)
    return Component(centre, scale, loadings, float(singular[0] ** 2 / (singular**2).sum()))


def with_pca(traces: pd.DataFrame) -> pd.DataFrame:
    """The traces with a column `pca`, their `first_component`. High means *less* heuristic use."""
    return traces.assign(pca=first_component(traces).score(traces))


def by_heuristic(values: pd.DataFrame) -> pd.DataFrame:
    """The chosen features and `pca`, under the names of their heuristics, with their own signs."""
    wanted = CHOSEN_FEATURES | {"pca": "pca"}
    return pd.DataFrame(
        {name: values[feature] for name, feature in wanted.items() if feature in values}
    )


def sign(name: str) -> int:
    """+1 if more of this feature or heuristic means more heuristic use, and -1 otherwise."""
    return -1 if name == "pca" else BY_NAME[CHOSEN_FEATURES.get(name, name)].sign


def heuristic_use(traces: pd.DataFrame) -> pd.DataFrame:
    """A column per heuristic, and one for `pca`, signed so that more always means more use."""
    return by_heuristic(traces).apply(lambda column: column * sign(column.name))


def heuristic_when_low(values: pd.DataFrame) -> list[str]:
    """The columns in which a low value means more heuristic use."""
    return [name for name in values if sign(name) < 0]
