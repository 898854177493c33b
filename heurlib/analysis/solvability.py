"""How often biased models solve the examples of annotators who use heuristics."""

from collections.abc import Iterable

import pandas as pd

from heurlib import stats
from heurlib.data.tables import working_order
from heurlib.heuristics import traces
from heurlib.heuristics.features import measure
from heurlib.heuristics.subsets import top_annotators


def solved_by_model(examples: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """A table of 1 (solved) and 0, with a column per model and a row per example.

    It is indexed by `annotator_id` and `example_id`. A missing prediction is NaN.
    """
    wide = predictions.pivot(index="example_id", columns="model", values="correct")
    wide = wide[predictions.model.unique()].astype(float)
    ids = examples[["annotator_id", "example_id"]]
    return ids.join(wide, on="example_id").set_index(["annotator_id", "example_id"])


def writers(hits: pd.DataFrame) -> pd.Series:
    """The `annotator_id` of each row of a table such as `solved_by_model` returns."""
    return pd.Series(hits.index.get_level_values("annotator_id"), index=hits.index)


def accuracies(solved: pd.DataFrame, *, resamples: int, seed: int) -> pd.DataFrame:
    """A table of estimates: the percentage of examples that each model solves.

    The intervals resample annotators.
    """
    percentages = {
        (model,): stats.pooled_mean(100 * hits, writers(solved), resamples=resamples, seed=seed)
        for model, hits in solved.items()
    }
    return stats.estimates(["model"], percentages)


def subset_accuracies(
    solved: pd.DataFrame,
    heuristic_use: pd.DataFrame,
    ks: Iterable[int] = range(10, 101, 10),
    *,
    resamples: int,
    seed: int,
) -> pd.DataFrame:
    """Figure 2, as a table of estimates: the percentage of H_k's examples that each model solves.

    It has a row for each model, each column of `heuristic_use` and each of `ks`.
    """
    percentages = {}
    for k in ks:
        for heuristic in heuristic_use:
            inside = solved[writers(solved).isin(top_annotators(heuristic_use[heuristic], k))]
            units = writers(inside)
            for model, hits in inside.items():
                percentages[model, heuristic, k] = stats.pooled_mean(
                    100 * hits, units, resamples=resamples, seed=seed
                )
    return stats.estimates(["model", "heuristic", "k"], percentages)


def subset_gaps(
    hits: pd.DataFrame,
    heuristic_use: pd.DataFrame,
    k: int,
    key: str = "model",
    *,
    resamples: int,
    seed: int,
) -> pd.DataFrame:
    """A table of estimates: for each column of `hits`, its percentage in H_k minus that elsewhere.

    `key` names the column that says which of `hits` a row is about. The interval resamples
    annotators, and the p-value deals them into the two groups at random.
    """
    units = writers(hits)
    subsets = {name: top_annotators(column, k) for name, column in heuristic_use.items()}
    gaps = {
        (name, column): stats.percent_gap(hits[column], units, top, resamples=resamples, seed=seed)
        for name, top in subsets.items()
        for column in hits
    }
    return stats.estimates(["heuristic", key], gaps)


def accuracy_by_group(
    solved: pd.DataFrame, use: pd.Series, k: int, *, resamples: int, seed: int
) -> pd.DataFrame:
    """A table of estimates: each model's accuracy on H_k, and on everyone else's examples."""
    inside = writers(solved).isin(top_annotators(use, k))
    groups = {f"most heuristic {k}% of writers": inside, "all other writers": ~inside}
    parts = [
        accuracies(solved[rows], resamples=resamples, seed=seed).assign(group=name)
        for name, rows in groups.items()
    ]
    return pd.concat(parts, ignore_index=True)[["model", "group", *stats.ESTIMATE_COLUMNS[:4]]]


def later_gaps(
    examples: pd.DataFrame, hits: pd.DataFrame, k: int, *, resamples: int, seed: int
) -> pd.DataFrame:
    """As `subset_gaps` for `pca`, but no example counts for both the trace and the accuracy.

    H_k comes from the first half of each writer's `examples`, and the `hits` from the second.
    """
    order = examples.get("order", working_order(examples))
    is_early = order.groupby(examples.annotator_id).rank(pct=True) <= 0.5
    early = traces.with_pca(traces.trace(measure(examples[is_early]), min_examples=1))
    later = hits[hits.index.isin(examples.example_id[~is_early], level="example_id")]
    return subset_gaps(
        later, traces.heuristic_use(early)[["pca"]], k, resamples=resamples, seed=seed
    )


def correlate_annotators(values: pd.DataFrame, solved: pd.DataFrame) -> pd.DataFrame:
    """Figure 4, as a table of estimates: Pearson's r over annotators.

    Each column of `values` is set against each model's accuracy on the annotator's examples.
    """
    return stats.correlate(values, solved.groupby("annotator_id").mean(), ["heuristic", "model"])


def correlate_examples(
    values: pd.DataFrame, solved: pd.DataFrame, *, resamples: int, seed: int
) -> pd.DataFrame:
    """Figure 6, as a table of estimates: Pearson's r over single examples.

    `values` is indexed like `solved`. The interval and the p-value resample annotators.
    """
    correlations = {
        (heuristic, model): stats.clustered_pearson(
            values[heuristic], solved[model], writers(solved), resamples=resamples, seed=seed
        )
        for heuristic in values
        for model in solved
    }
    return stats.estimates(["heuristic", "model"], correlations)
