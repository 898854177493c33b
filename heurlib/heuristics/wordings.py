"""Features read another way than the release reads them, mostly as the paper's text has them."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.feature_extraction.text import CountVectorizer

from heurlib.heuristics.counts import with_counts
from heurlib.heuristics.features import finite
from heurlib.heuristics.text import lcs_lengths, token_counts
from heurlib.heuristics.words import split_words

# A Jaccard ratio needs every pair of questions, so it uses a writer's first few hundred.
_JACCARD_QUESTIONS = 300


def mean_jaccard(questions: pd.Series) -> float:
    """Mean over pairs of questions of shared words divided by all words of the two."""
    if len(questions) < 2:
        return np.nan
    vectorizer = CountVectorizer(analyzer=lambda text: split_words(text.lower()), binary=True)
    words = vectorizer.fit_transform(questions.iloc[:_JACCARD_QUESTIONS])
    return float(1 - pdist(words.toarray().astype(bool), "jaccard").mean())


def _copied_shares(examples: pd.DataFrame) -> pd.Series:
    """The copied share of the question and of each option, indexed by example."""
    parts = pd.concat([examples.question, examples.options.explode()]).astype(str)
    passage_of, passages = pd.factorize(examples.passage.fillna("")[parts.index])
    lengths = pd.Series(token_counts(parts), index=parts.index)
    return lcs_lengths(passages, parts, passage_of) / lengths.where(lengths > 0)


def other_readings(examples: pd.DataFrame) -> pd.DataFrame:
    """Traces under other readings: a row per annotator, a column per (feature, reading)."""
    counted = with_counts(examples.reset_index(drop=True))
    values = {}
    if "seconds" in counted:
        values["log_time", "paper: mean of the logs"] = np.log(counted.seconds)
    if "keystrokes" in counted:
        usable = counted.keystroke_tokens.where(counted.keystroke_tokens > 1)
        values["keystroke_length", "unusable logs left out"] = usable
        ratio = counted.response_tokens / usable
        values["response_per_keystroke", "paper: mean of the ratios, usable logs"] = ratio
    if "passage" in counted:
        values["copying_question", "paper: raw subsequence length"] = counted.question_lcs
    if "answer_at_edge" in counted:
        trimmed = counted.options.map(lambda options: [option.strip() for option in options])
        at_edge = with_counts(counted.assign(options=trimmed)).answer_at_edge
        values["serial_position", "spaces around the answer trimmed"] = at_edge
        shares = _copied_shares(counted).groupby(level=0)
        values["copying_mean", "paper: mean of the shares"] = shares.mean()
        values["copying_max", "paper: largest share"] = shares.max()
    writers = counted.annotator_id
    readings = {key: value.groupby(writers).mean() for key, value in values.items()}
    readings["word_overlap", "as a Jaccard ratio"] = counted.question.groupby(writers).apply(
        mean_jaccard
    )
    return finite(pd.DataFrame(readings)).rename_axis(columns=["feature", "reading"])
