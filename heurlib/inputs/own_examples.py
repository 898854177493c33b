"""A user's table of written examples, in the project's columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from heurlib.errors import HeurlibError
from heurlib.inputs import choices, files
from heurlib.inputs.files import Table, roles, values

USUAL = {
    "annotator": roles.PEOPLE,
    "passage": "passage document context article paragraph story premise sentence1 sourcetext",
    "question": "question questiontext questionstem stem hypothesis sentence2 summary response",
    "options": choices.LIST_NAMES,
    "answer": "answer label gold goldanswer goldlabel correct "
    "correctanswer correctoption answerkey answerindex answeridx",
    "seconds": "seconds time timespent timespentonpage timetaken timeseconds duration "
    "durationinseconds durationseconds minutes timeminutes durationminutes timems durationms "
    "worktimeinseconds leadtime elapsed elapsedtime elapsedtimesecond deltasec",
    "keystrokes": "keystrokes keys keylog keystrokelog",
    "order": "order sequence timestamp submittime submittedat createdat finishtime enddate",
    "id": "exampleid questionid id uid",
}
_MOST_CLASSES = 20


@dataclass(frozen=True)
class Upload:
    """`examples` and `table` have the same index. `understood` says what each role came from."""

    examples: pd.DataFrame
    table: Table
    understood: dict[str, str]
    annotator_column: str

    @property
    def left_out(self) -> pd.DataFrame:
        rows = self.table.rows_left_out(annotator_id=self.annotator_column)
        return rows.assign(annotator_id=[text.strip() for text in values.texts(rows.annotator_id)])


def _columns(table: Table, chosen: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    # In an export, what a worker was shown cannot be what they wrote.
    written = [name for name in table.cells if not name.startswith(("Input.", "data."))]
    column_of = {
        role: roles.find(
            table, role, USUAL[role], chosen, written if role in ("question", "answer") else None
        )
        for role in USUAL
        if role not in ("options", "id")
    }
    # A column named `text` is the question if no other column is, and otherwise the passage.
    for role in ("question", "passage"):
        if not column_of[role] and role not in chosen:
            free = [
                n
                for n in (written if role == "question" else table.cells)
                if n not in column_of.values()
            ]
            column_of[role] = roles.find(table, role, "text", chosen, free)
    for role, meaning in {
        "annotator": "who wrote it",
        "question": "the text that they wrote",
    }.items():
        if not column_of[role]:
            raise roles.missing(table, role, meaning)
    return {role: name for role, name in column_of.items() if name}, choices.find_columns(
        table, chosen, written
    )


def _without_copies(table: Table, column_of: Mapping[str, str]) -> Table:
    """Overlapping exports repeat rows. With no passage or time, a repeat may be a shortcut."""
    written = pd.DataFrame(
        {role: values.texts(table.cells[column_of[role]]) for role in ("annotator", "question")}
    )
    suspects = table.cells[written.duplicated(keep=False)]
    if suspects.empty or not column_of.keys() & {"passage", "seconds", "keystrokes", "order"}:
        return table
    copies = pd.DataFrame(
        {name: values.texts(cells) for name, cells in suspects.items()}
    ).duplicated()
    return table.without(
        copies.reindex(table.cells.index, fill_value=False), "it repeats a whole row"
    )


def _ids(table: Table, chosen: Mapping[str, str]) -> tuple[pd.Series, str]:
    """The user's ids if they are unique, and otherwise row numbers."""
    usual = [c for name in USUAL["id"].split() for c in table.cells if roles.key(c) == name]
    tried = [roles.named(table, chosen["id"])] if chosen.get("id") else usual
    for name in tried:
        ids = values.texts(table.cells[name]).astype(str).str.strip()
        if not (unusable := ids.duplicated() | (ids == "")).any():
            return ids, f"'{name}'"
        if chosen.get("id"):
            raise table.fault(
                unusable.idxmax(), name, "is empty or repeats an id. Ids must be unique."
            )
    ids = "row" + table.rows.astype(str)
    if table.rows.duplicated().any():
        ids += "." + (table.rows.groupby(table.rows).cumcount() + 1).astype(str)
    return ids, "row numbers" + (f", because {roles.listing(tried)} is not unique" if tried else "")


def _order(table: Table, name: str | None, writers: pd.Series) -> pd.Series:
    place = pd.Series(np.arange(len(writers)), writers.index)
    if name:
        dated = (
            values.keywords(table.cells[name])
            .str.contains(r"\d[-/:]\d|\d\.\d+\.\d+$|[a-z]{3} \d")
            .any()
        )
        place = values.moments(table, name) if dated else values.numbers(table, name)
    return place.groupby(writers).rank(method="first") - 1


def _with_options(
    table: Table, column_of: dict[str, str], columns: list[str], hint: str
) -> tuple[Table, dict[str, pd.Series], str]:
    read, index, how = choices.read(table, columns), table.cells.index, ""
    offered = [
        [option for option in row if option and not option.isspace()] for row in read.options
    ]
    parts = {"options": pd.Series(offered, index, dtype=object)}
    table = table.without(parts["options"].map(len) < 2, "it has fewer than two options")
    if "answer" in column_of and not table.cells.empty:
        kept = np.flatnonzero(index.isin(table.cells.index))
        read = choices.Choices(
            columns, [read.options[at] for at in kept], [read.labels[at] for at in kept]
        )
        places, how = choices.answer_places(table, column_of["answer"], read, hint)
        # Blank options were dropped, so an answer's new place counts only the filled ones before
        # it.
        moved = [
            sum(1 for o in row[:at] if o.strip()) if at >= 0 and row[at].strip() else -1
            for row, at in zip(read.options, places.tolist(), strict=True)
        ]
        parts["answer"] = pd.Series(moved, places.index)
        table = table.without(parts["answer"] < 0, "its answer is empty or names no option")
    return table, parts, how


def _free_answers(column: pd.Series) -> tuple[dict[str, pd.Series], str]:
    """Without options, an answer is one of a few classes, or else more of the writer's own text."""
    classes = values.names(column)
    if classes.nunique() <= min(_MOST_CLASSES, len(column) / 2):
        return {
            "label": classes.mask(classes == "")
        }, f"one of {classes[classes != ''].nunique()} classes"
    written = pd.Series([[text] for text in values.texts(column)], column.index)
    return {"options": written, "answer": pd.Series(0, column.index)}, "free text"


def _with_seconds(table: Table, name: str) -> tuple[Table, pd.Series]:
    seconds = values.numbers(table, name, durations=True)
    if unknown := (~(seconds > 0)).sum():
        table = table.noting(
            f"Times that are empty or not positive, and count as missing: {unknown:,}."
        )
    if "item_on_page" in table.cells:
        seconds /= table.rows.groupby(table.rows).transform("size")
        table = table.noting("Time is recorded per page, and divided evenly among its examples.")
    return table, seconds.where(seconds > 0)


def read(
    source: files.Source, chosen: Mapping[str, str] | None = None, answers: str = ""
) -> Upload:
    """`chosen` maps roles to columns; an empty name switches a role off."""
    chosen = chosen or {}
    roles.check_roles(chosen, USUAL)
    if answers not in ("", "0", "1", "text"):
        raise HeurlibError(f"answers must be 0, 1 or text, not {answers!r}.")
    table = files.read(source, [*" ".join(USUAL.values()).split(), "text", *chosen.values()])
    column_of, option_columns = _columns(table, chosen)
    understood = {role: f"'{name}'" for role, name in column_of.items()}
    table = _without_copies(table, column_of)
    ids, understood["id"] = _ids(table, chosen)
    for role in ("annotator", "question"):
        table = table.without(values.is_blank(table.cells[column_of[role]]), f"its {role} is empty")
    parts: dict[str, pd.Series] = {}
    how = ""
    if option_columns and not table.cells.empty:
        table, parts, how = _with_options(table, column_of, option_columns, answers)
        understood["options"] = roles.listing(option_columns)
    if table.cells.empty:
        raise HeurlibError(f"{table.source} has no usable row: {'; '.join(table.left_out)}.")
    if "answer" in column_of:
        if not option_columns:
            parts, how = _free_answers(table.cells[column_of["answer"]])
        understood["answer"] += f", read as {how}"
    writers = values.names(table.cells[column_of["annotator"]])
    if merged := values.texts(table.cells[column_of["annotator"]]).nunique() - writers.nunique():
        table = table.noting(
            f"Annotator ids merged, as they differ only in case or spaces: {merged}."
        )
    if "seconds" in column_of:
        table, parts["seconds"] = _with_seconds(table, column_of["seconds"])
        if (unit := values.time_unit(column_of["seconds"])[0]) != "seconds":
            understood["seconds"] += f", read as {unit}"
    texts = {
        r: values.texts(table.cells[column_of[r]])
        for r in ("passage", "question", "keystrokes")
        if r in column_of
    }
    if "item_on_page" in table.cells:
        parts["page"] = table.rows
    understood.setdefault("order", "the order of the rows")
    parts["order"] = _order(table, column_of.get("order"), writers)
    columns = {"example_id": ids, "annotator_id": writers} | texts | parts
    examples = pd.DataFrame(columns, index=table.cells.index, copy=False)
    return Upload(
        examples, table, {role: understood.get(role, "") for role in USUAL}, column_of["annotator"]
    )
