"""Training and test sets of equal size, drawn by heuristic, by annotator or by example."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from heurlib.heuristics.subsets import top_annotators


@dataclass(frozen=True)
class Split:
    """Example ids to train and to test on."""

    train: tuple[str, ...]
    test: tuple[str, ...]


def _split(examples: pd.DataFrame, train: pd.Series, test: pd.Series) -> Split:
    return Split(tuple(examples.example_id[train]), tuple(examples.example_id[test]))


def split_by_annotators(examples: pd.DataFrame, annotators: pd.Index) -> Split:
    """Train on these annotators' examples, and test on everyone else's."""
    inside = examples.annotator_id.isin(annotators)
    return _split(examples, inside, ~inside)


def split_by_random_annotators(
    examples: pd.DataFrame, size: int, rng: np.random.Generator
) -> Split:
    """Train on random annotators, up to exactly `size` examples.

    The last one drawn usually has examples to spare. They are in neither set, so that no
    annotator is in both.
    """
    writer, writers = pd.factorize(examples.annotator_id, sort=True)
    queue = np.lexsort((rng.random(len(examples)), rng.permutation(len(writers))[writer]))
    train = np.isin(np.arange(len(examples)), queue[:size])
    return _split(examples, train, ~np.isin(writer, writer[train]))


def split_by_random_examples(examples: pd.DataFrame, size: int, rng: np.random.Generator) -> Split:
    """Train on `size` random examples, whoever wrote them."""
    train = rng.permutation(len(examples)) < size
    return _split(examples, train, ~train)


def table2_splits(
    examples: pd.DataFrame, heuristic_use: pd.DataFrame, *, k: int, repeats: int, seed: int
) -> dict[tuple[str, str, int], Split]:
    """Table 2's splits by (heuristic, arm, repeat), each with the ids to `train` and `test` on.

    The arm `heuristic` trains on H_k. `random` draws annotators and `pooled` draws examples, up to
    the same size. A heuristic whose H_k holds no example, or all of them, is left out.
    """
    splits = {}
    for number, heuristic in enumerate(heuristic_use):
        by_heuristic = split_by_annotators(examples, top_annotators(heuristic_use[heuristic], k))
        if not by_heuristic.train or not by_heuristic.test:
            continue
        splits[heuristic, "heuristic", 0] = by_heuristic
        for repeat in range(repeats):
            rng, size = np.random.default_rng([seed, number, repeat]), len(by_heuristic.train)
            splits[heuristic, "random", repeat] = split_by_random_annotators(examples, size, rng)
            splits[heuristic, "pooled", repeat] = split_by_random_examples(examples, size, rng)
    return splits
