"""Our identifiers in words, for tables that go into a paper. The CSV files keep the identifiers."""

import re

import pandas as pd

_SOLVERS = {
    "overlap": "Word overlap",
    "no_passage": "No passage",
    "no_question": "No question",
    "first_last": "First and last sentence",
    "full": "Full input",
    "written_text_only": "Written text only",
}
_WORDS = {
    **_SOLVERS,
    **{f"our_{name}": f"{words} (ours)" for name, words in _SOLVERS.items()},
    "human": "Skimming person",
    "lowtime": "Little time",
    "loweffort": "Little effort",
    "word_overlap": "Shared wording",
    "pca": "All heuristics (PCA)",
    "pca_with_own": "All heuristics and ours (PCA)",
    "copying_question": "Copying in the question",
    "copying_mean": "Mean copying",
    "copying_max": "Most copying",
    "crt3": "CRT-3",
    "crt7": "CRT-7",
    "verbal": "Verbal CRT",
    "milne_witten": "Milne-Witten",
    "esa": "ESA",
    "fasttext": "fastText",
    "turker_scholar": "Turkers and scholars",
    "turker_expert": "Turkers and experts",
    "scholar_expert": "Scholars and experts",
}
_IDENTIFIER = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
# These columns hold the user's own ids and text, which must stay as they are.
_VERBATIM = re.compile(r".*_id|file|how|value|question")


def _in_words(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    name, colon, rest = cell.partition(":")
    if not _IDENTIFIER.fullmatch(name):
        return cell
    return _WORDS.get(name, name.replace("_", " ").capitalize()) + colon + rest


def in_words(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with words in place of identifiers such as `our_overlap`, in cells and headers."""
    named = any(name is not None for name in frame.index.names)
    table = frame.reset_index() if named else frame.copy()
    for name, column in table.items():
        if column.dtype.kind == "O" and not _VERBATIM.fullmatch(str(name)):
            table[name] = column.map(_in_words)
    return table.rename(columns=_WORDS)
