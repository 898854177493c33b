"""Which column of a file of written examples has which role."""

from collections.abc import Mapping

import pandas as pd

from heurlib.errors import HeurlibError
from heurlib.inputs import choices, example_times
from heurlib.inputs.files import Table, roles, times, values

USUAL = {
    "annotator": roles.PEOPLE,
    "passage": "passage document context article paragraph story premise sentence1 sourcetext",
    "question": "question questiontext questionstem stem hypothesis sentence2 summary response",
    "options": choices.LIST_NAMES,
    "answer": "answer label gold goldanswer goldlabel correct "
    "correctanswer correctoption answerkey answerindex answeridx",
    "seconds": example_times.DURATIONS,
    "keystrokes": "keystrokes keys keylog keystrokelog",
    "pasted": "pasted pastedtext characterspasted pastedcharacters pastedchars charspasted pastes",
    "order": "order sequence timestamp submittime submittedat createdat finishtime enddate",
    "id": "exampleid questionid id uid",
}
_ROWS_SAMPLED = 200


def written_columns(table: Table) -> list[str]:
    """In an export, what a worker was shown cannot be what they wrote."""
    return [
        name
        for name in table.cells
        if not name.startswith(("Input.", "data.")) and name not in table.shown
    ]


def _is_prose(column: pd.Series) -> bool:
    sample = values.texts(column[:_ROWS_SAMPLED])
    wordy = sample.str.contains(r"\w \w|[^\x00-\x7f]{4}") & ~sample.str.startswith(("[", "{"))
    return bool(wordy.mean() > 0.5) and not times.is_dated(sample[sample.str.len() < 35])


def shared_with_others(table: Table, name: str, annotator: str) -> float:
    """The share of rows whose text stands under another annotator too."""
    text = values.texts(table.cells[name])
    again = text.duplicated(keep=False) & (text != "")
    people = values.keywords(table.cells[annotator][again])
    return float((people.groupby(text[again]).transform("nunique") > 1).sum() / len(text))


def other_prose(table: Table, column_of: Mapping[str, str], options: list[str]) -> list[str]:
    """The columns that could hold the written text instead."""
    taken = {*options, *(name for role, name in column_of.items() if role != "answer")}
    return [n for n in written_columns(table) if n not in taken and _is_prose(table.cells[n])]


def refuse_shown_text(table: Table, column_of: Mapping[str, str], options: list[str]) -> None:
    """People rarely write the same text. If most do, it is probably what they were shown."""
    name, annotator = column_of["question"], column_of["annotator"]
    if (share := shared_with_others(table, name, annotator)) <= 0.5:
        return
    others = [
        other
        for other in other_prose(table, column_of, options)
        if shared_with_others(table, other, annotator) < share
    ]
    if others or roles.key(name) == "text":
        instead = (
            f"Say which column they wrote, as in --column question={others[0]}, or"
            if others
            else "If they did write it,"
        )
        raise HeurlibError(
            f"{table.source}: {share:.0%} of the texts in '{name}' stand under several annotators, "
            f"as if they were shown and not written. {instead} confirm it with "
            f"--column question={name}"
        )


def find(table: Table, chosen: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """Each role's column, and the columns of the options."""
    written = written_columns(table)
    found = {
        "annotator": roles.find_or_lists(table, "annotator", USUAL["annotator"], chosen),
        "passage": roles.find(table, "passage", USUAL["passage"], chosen),
        "question": roles.find_or_lists(table, "question", USUAL["question"], chosen, written),
        "answer": roles.find(table, "answer", USUAL["answer"], chosen, written),
    } | {
        role: roles.find(table, role, USUAL[role], chosen)
        for role in ("seconds", "keystrokes", "pasted", "order")
    }
    # A column named `text` is the question if no other column is, and otherwise the passage.
    for role, among in {"question": written, "passage": table.cells}.items():
        if not found[role] and role not in chosen:
            free = [name for name in among if name not in found.values()]
            found[role] = roles.find(table, role, "text", chosen, free)
    column_of = {role: name for role, name in found.items() if name}
    if "annotator" not in column_of:
        raise roles.missing(table, "annotator", "who wrote it")
    options = choices.find_columns(table, chosen, written)
    if "question" not in column_of:
        likely = other_prose(table, column_of, options) if table.shown else []
        error = roles.missing(table, "question", "the text that they wrote", *likely[:1])
        raise HeurlibError(f"{error} If people chose labels, audit it with --job labelling.")
    roles.check_in_every_file(table, [column_of["annotator"], column_of["question"]])
    return column_of, options
