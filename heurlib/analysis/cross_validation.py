"""Biased models for a study that has no separate training set.

No model is tested on an annotator whom it was trained on.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from heurlib.data.word_vectors import Vectors
from heurlib.heuristics.counts import blocks_by_passage
from heurlib.heuristics.words import with_spaces
from heurlib.models import lexical
from heurlib.models.choice import grade
from heurlib.models.transformer import Task, Transformer
from heurlib.models.views import PARTIAL_VIEWS

_FOLDS = 5
# The models stop improving well before this many examples, and a cap keeps the cost linear.
_MOST_TRAINING = 10_000


def is_multiple_choice(examples: pd.DataFrame) -> bool:
    """Whether every example has an answer and at least two options."""
    return {"options", "answer"} <= set(examples) and bool(examples.options.map(len).min() > 1)


def _fold_numbers(examples: pd.DataFrame, seed: int) -> np.ndarray:
    writer, writers = pd.factorize(examples.annotator_id, sort=True)
    return np.asarray(np.random.default_rng(seed).permutation(len(writers))[writer] % _FOLDS)


def folds(examples: pd.DataFrame, seed: int) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Training and test rows, for each of up to five groups of annotators."""
    fold = _fold_numbers(examples, seed)
    for number in np.unique(fold) if fold.any() else []:
        train = examples[fold != number]
        if len(train) > _MOST_TRAINING:
            train = train.sample(_MOST_TRAINING, random_state=seed)
        yield train, examples[fold == number]


def cross_validate_overlap(
    examples: pd.DataFrame, seed: int, vectors: Vectors | None = None
) -> pd.DataFrame:
    """The overlap model's results, as from `solve_by_overlap`, without a separate training set.

    Each example is solved by a model that was trained on other annotators' examples.
    """
    training = (lexical.option_features(train, vectors) for train, _ in folds(examples, seed))
    models = [lexical.fit_overlap_model(features) for features in training]
    graded, numbered = [], examples.assign(fold=_fold_numbers(examples, seed))
    for block in blocks_by_passage(numbered, "overlap model"):
        features = lexical.option_features(block, vectors).drop(columns="is_answer")
        by_model = np.array([model.decision_function(features) for model in models])
        held_out = block.fold.repeat(block.options.map(len)).to_numpy()
        graded.append(grade(block, by_model[held_out, np.arange(len(features))], seed))
    return pd.concat(graded)


def written_text_only(examples: pd.DataFrame, seed: int) -> pd.Series:
    """Whether the words that the annotator wrote give the class away, as in entailment."""
    solved = []
    for train, test in folds(examples[examples.label.notna()], seed):
        guess = train.label.iloc[0]
        if train.label.nunique() > 1:
            words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2))
            model = LogisticRegression(max_iter=1000).fit(
                words.fit_transform(train.question.map(with_spaces)), train.label
            )
            guess = model.predict(words.transform(test.question.map(with_spaces)))
        solved.append((test.label == guess).set_axis(test.example_id))
    return pd.concat(solved).rename("correct") if solved else pd.Series(name="correct", dtype=bool)


def cross_validate_transformers(
    examples: pd.DataFrame, transformer: Transformer
) -> dict[str, pd.Series]:
    """For each partial view, whether the transformer solves each example, by `example_id`.

    Each example is solved by a model that was trained on other annotators' examples. Without
    passages there is only one view, which shows just the options.
    """
    views = PARTIAL_VIEWS if "passage" in examples else ["no_question"]
    parts = list(folds(examples, transformer.seed))
    solved = transformer.solve(
        {
            (view, at): Task(view, train, test)
            for view in views
            for at, (train, test) in enumerate(parts)
        }
    )
    return {view: pd.concat(solved[view, at] for at in range(len(parts))) for view in views}
