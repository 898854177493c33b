"""Files that go with a user's data: predictions, test scores, labels and systems' scores."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from heurlib.errors import HeurlibError
from heurlib.inputs import files, own_examples, own_ratings
from heurlib.inputs.files import Table, roles, values

_Reader = Callable[[Table, str], pd.Series]

_GUESSES = "prediction predictions pred predicted ypred label answer output"
_USUAL_IDS = {
    "example_id": own_examples.USUAL["id"],
    "annotator_id": own_examples.USUAL["annotator"],
    "item_id": own_ratings.USUAL["item"] + " id",
}


def beside(examples: files.Source, kind: str) -> Path | None:
    """`batch.labels.csv` goes with `batch.jsonl` without being named, and so do the other kinds."""
    if isinstance(examples, pd.DataFrame):
        return None
    path = Path(examples).expanduser()
    neighbour = path.with_name(f"{path.stem}.{kind}.csv")
    return neighbour if neighbour.is_file() else None


def slug(name: str) -> str:
    """Names of tests, labels and models end up in prose and figures, so they hold no markup."""
    return re.sub(r"\W+", "_", name.lower()).strip("_")[:60]


def _join_column(table: Table, usual: str, ours: pd.Series, what: str) -> tuple[str, pd.Series]:
    matches = [name for name in table.cells if roles.key(name) in usual.split()]
    if len(matches) != 1:
        raise HeurlibError(
            f"{table.source} needs one column {what}. It has {roles.listing(table.cells)}."
        )
    distinct = pd.Series(ours.unique())
    spelling = distinct.set_axis(values.keywords(distinct))
    typed = values.texts(table.cells[matches[0]]).str.strip()
    loosely = values.keywords(typed).map(spelling[~spelling.index.duplicated(keep=False)])
    ids = typed.where(typed.isin(distinct), loosely)
    if ids.isna().all():
        raise table.fault(
            ids.index[0],
            matches[0],
            f"is no known {what}, nor is any other. They look like {ours.iloc[0]!r}.",
        )
    return matches[0], ids


def _read(
    source: files.Source, ours: pd.Series, kind: str, value: str, cells: _Reader
) -> tuple[pd.DataFrame, str]:
    """Rows of id, kind and value, from such a file or from one with a column per kind.

    `ours` has the ids that are known, and `cells` reads a column of values. The note that comes
    with the rows counts those whose id is known.
    """
    what = str(ours.name)
    usual = _USUAL_IDS[what]
    table = files.read(source, [*usual.split(), kind, value])
    joined, ids = _join_column(table, usual, ours, what)
    wanted = {kind: "system model" if kind == "system" else kind, value: value}
    kinds, held = (roles.find(table, role, names, {}) for role, names in wanted.items())
    columns = [held] if held and kinds else [name for name in table.cells if name != joined]
    if not columns:
        raise HeurlibError(f"{table.source} needs a column '{value}'.")
    parts = []
    for column in columns:
        named = values.texts(table.cells[kinds]).map(slug) if held and kinds else slug(column)
        rows = pd.DataFrame({what: ids, kind: named, value: cells(table, column)}).dropna()
        # An example can have several labels, but only one score or result.
        if value != "label" and (again := rows.duplicated([what, kind])).any():
            raise table.fault(
                again.idxmax(), column, "is a second value for the same id. Keep one."
            )
        parts.append(rows)
    note = f"{ids.count():,} of {len(ids):,} rows have a known id."
    return pd.concat(parts, ignore_index=True), note


def _whether_right(table: Table, column: str) -> pd.Series:
    if roles.key(column) in _GUESSES.split():
        raise HeurlibError(
            f"{table.source}: the column '{column}' looks like the model's answers. Give "
            "whether it was right instead, in a column 'correct'."
        )
    correct = values.truths(table.cells[column])
    if (unread := correct.isna() & ~values.is_blank(table.cells[column])).any():
        raise table.fault(unread.idxmax(), column, "must say whether the model was right: 1 or 0.")
    return correct


def _listed_labels(table: Table, column: str) -> pd.Series:
    return values.texts(table.cells[column]).map(lambda cell: [*map(slug, re.split("[;|]", cell))])


def predictions(source: files.Source, examples: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Whether each of the user's models solved each example, and a note on the file."""
    rows, note = _read(source, examples.example_id, "model", "correct", _whether_right)
    return rows.astype({"correct": bool}), note


def scores(source: files.Source, examples: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Each annotator's score on each test, and a note on the file."""
    return _read(source, examples.annotator_id, "test", "score", values.numbers)


def system_scores(source: files.Source, ratings: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Each system's score for each item, and a note on the file."""
    return _read(source, ratings.item_id, "system", "score", values.numbers)


def labels(source: files.Source, examples: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A row per label, and a note on the file. A cell may hold several, split by `;` or `|`."""
    rows, note = _read(source, examples.example_id, "dimension", "label", _listed_labels)
    rows = rows.explode("label").query("label != ''").reset_index(drop=True)
    # A label that occurs in two dimensions, such as `yes`, gets the dimension in its name.
    shared = rows.groupby("label").dimension.transform("nunique") > 1
    return rows.assign(label=rows.label.mask(shared, rows.dimension + "_" + rows.label)), note
