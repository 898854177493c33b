"""Checks on a collection, and a ledger of what each one led to."""

import pandas as pd

from heurlib.heuristics.text import keystroke_counts

_ODD_TIME_FACTOR = 5

# For each check: what is done with the examples that it finds, and why.
_ACTIONS = {
    "resubmitted": ("left out", "One writer sent the very same example again."),
    "same_question": ("flagged", "Another example asks this of the same passage. It still counts."),
    "repeated_option": ("flagged", "Two options are the same. Solvers are scored by option text."),
    "empty_keystrokes": ("flagged", "Nothing was logged. As released, it counts as no effort."),
    "unusable_keystrokes": (
        "flagged",
        "The log holds at most one word, as from a phone or a paste. It counts as low effort.",
    ),
    "impossible_time": ("time set to missing", "The time is not positive."),
    "odd_time": ("flagged", f"Beyond {_ODD_TIME_FACTOR} times the median, either way. It counts."),
    "too_few_examples": ("no trace", "The writer is under the minimum. It counts in accuracies."),
    "not_valid": ("no accuracy", "Not labelled valid. It counts in its writer's trace."),
}


def _normal(text: str) -> str:
    return " ".join(text.lower().split())


def _duplicates(examples: pd.DataFrame) -> dict[str, pd.Series]:
    content = examples.filter(["annotator_id", "passage", "question", "options", "answer"])
    if "options" in content:
        content = content.assign(options=content.options.map(tuple))
    resubmitted = content.duplicated()
    asked = content.filter(["passage"]).assign(question=content.question.map(_normal))
    again = asked[~resubmitted].duplicated(keep=False).reindex(asked.index, fill_value=False)
    checks = {"resubmitted": resubmitted, "same_question": again}
    if "options" in content:
        checks["repeated_option"] = content.options.map(
            lambda o: len(set(map(_normal, o))) < len(o)
        )
    return checks


def check_collection(
    examples: pd.DataFrame, labels: pd.DataFrame, min_examples: int
) -> pd.DataFrame:
    """A table of flags: a row per example, and a true-or-false column per check.

    A check is left out if `examples` lacks a column that it needs.
    """
    checks = _duplicates(examples)
    if "keystrokes" in examples:
        checks["empty_keystrokes"] = examples.keystrokes == ""
        few_words = keystroke_counts(examples.keystrokes) <= 1
        checks["unusable_keystrokes"] = few_words & ~checks["empty_keystrokes"]
    if "seconds" in examples:
        possible = examples.seconds.where(examples.seconds > 0)
        ratio = possible / possible.median()
        checks["impossible_time"] = examples.seconds <= 0
        checks["odd_time"] = (ratio > _ODD_TIME_FACTOR) | (ratio < 1 / _ODD_TIME_FACTOR)
    written = (~checks["resubmitted"]).groupby(examples.annotator_id).transform("sum")
    checks["too_few_examples"] = written < min_examples
    validity = labels[labels.dimension == "validity"]
    judged = examples.example_id.isin(validity.example_id) & (validity.label == "valid").any()
    valid = examples.example_id.isin(validity.example_id[validity.label == "valid"])
    checks["not_valid"] = judged & ~valid
    return examples[["example_id", "annotator_id"]].assign(**checks)


def cleaning_ledger(flags: pd.DataFrame) -> pd.DataFrame:
    """How many examples and annotators each check found, what was done, and why."""
    checks = {name: flags[name] for name in _ACTIONS if name in flags}
    untouched = ~pd.DataFrame(checks).any(axis=1)
    actions = _ACTIONS | {"no_finding": ("kept", "No check found anything.")}
    rows = [
        (name, int(hit.sum()), flags.annotator_id[hit].nunique(), *actions[name])
        for name, hit in (checks | {"no_finding": untouched}).items()
    ]
    return pd.DataFrame(rows, columns=["check", "examples", "annotators", "action", "why"])


def clean_collection(examples: pd.DataFrame, flags: pd.DataFrame) -> pd.DataFrame:
    """The examples that are kept, with whether each is `valid` and its writer `traced`."""
    flagged = flags.set_index("example_id").loc[examples.example_id].set_axis(examples.index)
    kept = examples.assign(valid=~flagged.not_valid, traced=~flagged.too_few_examples)
    if "impossible_time" in flagged:
        kept["seconds"] = kept.seconds.mask(flagged.impossible_time)
    return kept[~flagged.resubmitted].reset_index(drop=True)
