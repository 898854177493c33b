"""Figures 5 and 8: which kinds of question the heuristic annotators write."""

import pandas as pd

from heurlib.data.tables import LABELS


def label_matrix(examples: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """1 or 0 for each label, indexed by `annotator_id` and `example_id`.

    An example with no label in a dimension has 0 throughout it, so that all percentages are of
    the same examples. One with no label at all is left out.
    """
    present = pd.crosstab(labels.example_id, labels.label).clip(upper=1).astype(float)
    known = [label for names in LABELS.values() for label in names if label in present]
    present = present[[*known, *present.columns.difference(known)]]
    ids = examples[["annotator_id", "example_id"]]
    return ids.join(present, on="example_id", how="inner").set_index(["annotator_id", "example_id"])


def label_counts(matrix: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """A row per label of the `label_matrix`: its dimension, and how many examples carry it."""
    dimension = labels.groupby("label").dimension.first()[matrix.columns]
    counts = {"examples": matrix.sum().astype(int), "percent": 100 * matrix.mean()}
    return pd.DataFrame({"dimension": dimension, **counts}).rename_axis("label").reset_index()
