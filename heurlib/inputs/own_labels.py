"""A labelling job: who gave which label to which item, and the gold labels if there are any."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from heurlib.data.tables import Scale
from heurlib.errors import HeurlibError
from heurlib.inputs import (
    account,
    example_roles,
    example_times,
    files,
    label_roles,
    rating_scales,
    rating_shapes,
    side_files,
)
from heurlib.inputs.files import Table, roles, values
from heurlib.inputs.rating_scales import Reading

_MOST_STRANGE_GOLD = 0.05


@dataclass(frozen=True)
class LabelsUpload:
    """`labels` has `annotator_id`, `item_id`, `label` and `order`. `gold` has labels by item.

    The labels are numbers, and `reading` says what they stand for. `width` is that of a scale.
    """

    labels: pd.DataFrame
    gold: pd.Series
    reading: Reading
    width: float
    table: Table
    understood: dict[str, str]
    left_out: pd.DataFrame
    side_files: tuple[account.SideFile, ...]

    @property
    def kept(self) -> str:
        items, people = self.labels.item_id.nunique(), self.labels.annotator_id.nunique()
        return f"Kept: {len(self.labels):,} labels of {items:,} items, by {people:,} annotators."


def _ends(scale: Sequence[str]) -> list[float]:
    """Two numbers are the ends of a scale, and not its only points."""
    numbers = pd.to_numeric(pd.Series(scale, dtype=object), errors="coerce")
    return (
        list(numbers)
        if len(scale) > 1 and numbers.notna().all() and numbers.is_monotonic_increasing
        else []
    )


def _numbers(table: Table, name: str, reading: Reading, ends: list[float]) -> pd.Series:
    if not ends:
        return reading.of(table, name)
    numbers = values.numbers(table, name, values.CORRECT_OR_MISSING)
    if (outside := ~numbers.between(ends[0], ends[-1])).any():
        problem = f"is not from {ends[0]:g} to {ends[-1]:g}. {values.CORRECT_OR_MISSING}"
        raise table.fault(outside.idxmax(), name, problem)
    return numbers


def _gold_file(
    source: files.Source, items: pd.Series, chosen: Mapping[str, str]
) -> tuple[Table, str, pd.Series]:
    """The file, its column of labels, and each row's item."""
    usual = f"{label_roles.USUAL['gold']} {label_roles.USUAL['label']}"
    table = files.read(source, f"{label_roles.USUAL['item']} id {usual}".split())
    chosen = {role: name for role, name in chosen.items() if name in table.cells}
    item = roles.find(table, "item", label_roles.USUAL["item"], chosen) or roles.find(
        table, "item", "id question text", {}
    )
    others = [name for name in table.cells if name != item]
    name = roles.find(table, "gold", label_roles.USUAL["gold"], chosen) or roles.find(
        table, "gold", usual, {}
    )
    if not item or not (name := name or (others[0] if len(others) == 1 else None)):
        raise HeurlibError(
            f"{table.source} needs the columns item and gold. It has {roles.listing(table.cells)}."
        )
    ids = side_files.known_ids(table, item, items)
    if ids.isna().all():
        raise table.fault(
            ids.index[0],
            item,
            f"is no known item, nor is any other. They look like {items.iloc[0]!r}.",
        )
    return table.without(ids.isna(), "nobody labelled its item"), name, ids


def _by_item(table: Table, name: str, items: pd.Series, numbers: pd.Series) -> pd.Series:
    pairs = pd.DataFrame({"item": items[numbers.index], "gold": numbers}).drop_duplicates()
    if (again := pairs["item"].duplicated()).any():
        raise table.fault(again.idxmax(), name, "is a second gold label for its item. Keep one.")
    return pairs.set_index("item").gold


def _with_gold_classes(reading: Reading, gold: Table, name: str) -> tuple[Reading, Table]:
    """Gold may name a class that nobody chose. If it does so often, that is another spelling."""
    is_strange = reading.of(gold, name) < 0
    if not is_strange.any():
        return reading, gold
    if is_strange.mean() > _MOST_STRANGE_GOLD:
        raise gold.fault(
            is_strange.idxmax(),
            name,
            f"is gold, but no annotator gave that label: they gave "
            f"{roles.listing(reading.labels, 12)}. Spell it as they do, or name it with --missing.",
        )
    strangers = rating_scales.class_words(gold.cells[name][is_strange]).unique()
    note = (
        f"No annotator gave these gold labels, so all count as wrong: {roles.listing(strangers)}."
    )
    return replace(reading, labels=(*reading.labels, *strangers)), gold.noting(note)


def _gold_labels(
    gold: Table, name: str, items: pd.Series, reading: Reading, ends: list[float]
) -> tuple[pd.Series, Reading, Table]:
    """The labels by item, with the reading and the table as the gold's own classes leave them."""
    if reading.is_classes:
        reading, gold = _with_gold_classes(reading, gold, name)
    return _by_item(gold, name, items, _numbers(gold, name, reading, ends)), reading, gold


def read(
    table: Table,
    chosen: Mapping[str, str],
    *,
    gold: files.Source | None = None,
    scale: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> LabelsUpload:
    """The labels are classes, unless `scale` lists them in order, or gives two numbers as ends."""
    long, gold_column = label_roles.find(table, chosen, scale, missing)
    table = long.table
    who, what = values.names(table.cells[long.rater]), rating_shapes.ids(table, long.items)
    table = table.without(who == "", "it has no annotator")
    table = table.without(what.str.strip(" /") == "", "it has no item")
    table = rating_scales.only_answers(table, long.rating, scale, missing)
    order_column = roles.find(table, "order", example_roles.USUAL["order"], chosen)
    order = example_times.working_order(table, order_column, who[table.cells.index])
    rows = pd.DataFrame({"annotator_id": who, "item_id": what, "order": order}, table.cells.index)
    repeats = rows.sort_values("order", kind="stable").duplicated(["annotator_id", "item_id"])
    if repeats.mean() > 0.5 and "item" not in chosen:
        raise HeurlibError(
            f"{table.source}: most labels repeat an annotator and an item, so "
            f"{roles.listing(long.items)} may not tell the items apart. Name all the columns "
            "that do, as in --column item=A,B"
        )
    table = table.without(repeats, "its annotator had labelled the item before")
    if table.cells.empty:
        raise HeurlibError(f"{table.source} has no usable label.{table.why_left_out()}")
    rows, ends = rows.loc[table.cells.index], _ends(scale)
    reading = (
        Reading(Scale.INTERVAL, f"numbers from {ends[0]:g} to {ends[-1]:g}")
        if ends
        else rating_scales.reading_of(table, long.rating, scale, unordered=not scale)
    )
    rows["label"] = _numbers(table, long.rating, reading, ends)

    known, sides, gold_from = pd.Series(dtype=float), [], ""
    if gold is not None:
        gold_table, name, items = _gold_file(gold, rows.item_id, chosen)
        gold_table = rating_scales.only_answers(gold_table, name, scale or reading.labels, missing)
        if gold_table.cells.empty:
            raise HeurlibError(f"{gold_table.source} has no gold label in its column '{name}'.")
        known, reading, gold_table = _gold_labels(gold_table, name, items, reading, ends)
        gold_from = f"'{name}' in {gold_table.name}, for {len(known):,} items"
        sides = [side_files.accounted(gold_table, known.to_frame())]
    elif gold_column:
        with_gold = rating_scales.only_answers(table, gold_column, scale or reading.labels, missing)
        if not with_gold.cells.empty:
            known, reading, with_gold = _gold_labels(with_gold, gold_column, what, reading, ends)
        gold_from = f"'{gold_column}', for {len(known):,} items"
        table = replace(table, notes=with_gold.notes)
    classes = pd.Series(reading.labels if reading.is_classes else (), dtype=str)
    if len(classes) > 2 and rating_scales.is_numeric(classes).all():
        table = table.noting("The numbers are taken as classes. If ordered, give --scale.")
    understood = {
        "job": "labelling, in which several people label the same items",
        "annotator": long.understood["rater"],
        "item": long.understood["item"],
        "label": f"{long.understood['rating']}, read as {reading.how}",
        "gold": gold_from,
        "order": f"'{order_column}'" if order_column else "the order of the rows",
    }
    left_out = table.rows_left_out(annotator_id=long.rater)
    left_out["annotator_id"] = [text.strip() for text in values.texts(left_out.annotator_id)]
    width = float(np.ptp(ends)) if ends else rating_scales.width(rows.label, reading)
    return LabelsUpload(
        rows.reset_index(drop=True),
        known,
        reading,
        width,
        table,
        understood,
        left_out,
        tuple(sides),
    )
