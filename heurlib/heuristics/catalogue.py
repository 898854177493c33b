"""Every feature and heuristic. The paper's fourteen follow its released analysis.

To add a heuristic, add one `Heuristic` to `CATALOGUE`.
"""

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from heurlib.heuristics.records import Feature, Heuristic
from heurlib.heuristics.text import shared_words, untyped_share
from heurlib.heuristics.variance import variance_components


def _one_page_each(examples: pd.DataFrame, _: pd.Series) -> str:
    if "page" in examples and examples.groupby("annotator_id").page.nunique().median() < 2:
        return "most annotators did one page, and one time must not decide a verdict"
    return ""


def _looks_shuffled(examples: pd.DataFrame, is_first: pd.Series) -> str:
    expected = (1 / examples.options.map(len)).mean()
    as_expected = binomtest(int(is_first.sum()), len(is_first), expected).pvalue > 0.001
    if as_expected and not variance_components(is_first, examples.annotator_id).p < 0.01:
        return "the answer comes first at chance for everyone, as if options were shuffled"
    return ""


# A weight is the heuristic's loading on the first component of the paper's annotators, divided by
# the spread of its trace. No label went into it. benchmarks/calibration.py derives the weights.
CATALOGUE = (
    Feature("time", "lowtime", "low", ("seconds",), "mean seconds", lambda e: e.seconds),
    Heuristic(
        "log_time",
        "lowtime",
        "low",
        ("seconds",),
        "log of mean seconds",
        lambda e: np.log(e.seconds),
        from_means=lambda means: np.log(means["time"]),
        weight=0.57,
        wording="Works fast: {:,.0f} seconds an example, against {:,.0f}.",
        shown_as=np.exp,
        skip_rule=_one_page_each,
    ),
    Feature(
        "time_per_token",
        "lowtime",
        "low",
        ("seconds", "passage"),
        "mean seconds per passage token",
        lambda e: e.seconds / e.passage_tokens,
    ),
    Feature(
        "log_time_per_token",
        "lowtime",
        "low",
        ("seconds", "passage"),
        "log of mean seconds per passage token",
        lambda e: np.log(e.seconds / e.passage_tokens),
        from_means=lambda means: np.log(means["time_per_token"]),
    ),
    Heuristic(
        "question_length",
        "loweffort",
        "low",
        ("question",),
        "mean tokens in the question",
        lambda e: e.question_tokens,
        weight=0.09,
        wording="Writes little: {:.1f} words, against {:.1f}.",
    ),
    Feature(
        "keystroke_length",
        "loweffort",
        "low",
        ("keystrokes",),
        "mean tokens in the key stream",
        lambda e: e.keystroke_tokens,
    ),
    Feature(
        "response_length",
        "loweffort",
        "low",
        ("question",),
        "mean tokens in question and options",
        lambda e: e.response_tokens,
    ),
    Feature(
        "response_per_keystroke",
        "loweffort",
        "high",
        ("keystrokes",),
        "mean response length over mean keystroke length",
        lambda e: e.response_tokens / e.keystroke_tokens,
        from_means=lambda means: means["response_length"] / means["keystroke_length"],
    ),
    Heuristic(
        "first_option",
        "first_option",
        "high",
        ("options", "answer"),
        "share of answers put first",
        lambda e: e.answer == 0,
        weight=0.73,
        wording="Puts the answer first in {:.0%} of examples, against {:.0%}.",
        skip_rule=_looks_shuffled,
    ),
    Heuristic(
        "serial_position",
        "serial_position",
        "high",
        ("passage", "options", "answer"),
        "share of answers found in the first or last sentence",
        lambda e: e.answer_at_edge,
        weight=1.0,
        wording="Takes {:.0%} of answers from the first or last sentence, against {:.0%}.",
    ),
    Heuristic(
        "word_overlap",
        "word_overlap",
        "low",
        ("question",),
        "mean distinct words that two of the writer's questions share",
        lambda e: shared_words(e.question, e.annotator_id),
        weight=0,  # the paper and its release disagree on which end of it is the shortcut
    ),
    Heuristic(
        "copying_question",
        "copying",
        "high",
        ("passage",),
        "mean share of the question that is a subsequence of the passage",
        lambda e: e.question_lcs / e.question_tokens,
        weight=0.82,
        wording="Copies {:.0%} of their words from the passage, against {:.0%}.",
    ),
    Feature(
        "copying_mean",
        "copying",
        "high",
        ("passage", "options"),
        "mean copied share of question and options together",
        lambda e: e.response_lcs / e.response_tokens,
    ),
    Feature(
        "copying_max",
        "copying",
        "high",
        ("passage", "options"),
        "mean copied share of the text with the longest copy",
        lambda e: e.longest_lcs / e.longest_lcs_tokens,
    ),
    Heuristic(
        "untyped",
        "untyped",
        "high",
        ("keystrokes",),
        "mean share of the text that no key accounts for",
        untyped_share,
        weight=0.33,
        wording="Did not type {:.0%} of their text (it was pasted, or the log failed), "
        "against {:.0%}.",
        in_paper=False,
    ),
)
HEURISTICS = [feature for feature in CATALOGUE if isinstance(feature, Heuristic)]
FEATURES = tuple(feature for feature in CATALOGUE if getattr(feature, "in_paper", True))
BY_NAME = {feature.name: feature for feature in FEATURES}
# The feature that stands for each heuristic in the paper. It is fixed, not chosen anew per study.
CHOSEN_FEATURES = {entry.heuristic: entry.name for entry in HEURISTICS if entry.in_paper}
PAPERS_HEURISTICS = [*CHOSEN_FEATURES, "pca"]
