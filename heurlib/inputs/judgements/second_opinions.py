"""Other labels for the same items, on the same scale: gold, candidates' and systems'."""

from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from heurlib.errors import HeurlibError
from heurlib.inputs import roles, side_files
from heurlib.inputs.account import SideFile
from heurlib.inputs.files import Table, values
from heurlib.inputs.files.columns import listing
from heurlib.inputs.judgements import answers, scales, shapes
from heurlib.inputs.judgements.reader import Judgements

CANDIDATE = roles.RATER.also("model modelname candidate system llm")
_MOST_STRANGE_GOLD = 0.05


def _as_long(side: str, table: Table, main: Judgements) -> shapes.LongTable:
    """As for people, but a file with one source of labels need not name it."""
    chosen = side_files.choices_for(side, table, main.chosen)
    who = None if side == "gold" else roles.find(table, CANDIDATE, chosen)
    items = (
        shapes.item_columns(table, chosen, None)
        or roles.matching(
            table, replace(roles.ITEM, usual="id origid unitid docid imageid tweetid question text")
        )[:1]
    )
    if not items and not who:
        raise side_files.missing(side, table, roles.ITEM)
    chosen |= {"item": ",".join(items)} if items else {}
    others = [name for name in table.cells if name not in items]
    label = (
        roles.find(table, roles.GOLD, chosen)
        if side == "gold" and f"{side}.label" not in main.chosen
        else None
    )
    label = label or (not who and roles.find(table, roles.LABEL, chosen, others))
    if not who and (label or len(others) == 1):
        name = PurePath(table.name).stem if label else others[0]
        table = replace(table, cells=table.cells.assign(**{shapes.ANNOTATOR: name}))
        who, chosen["label"] = shapes.ANNOTATOR, label or name
    elif side == "gold":
        raise side_files.missing(side, table, roles.LABEL)
    codes = replace(
        main.codes, scale=main.reading.labels or values.as_texts(main.rows.label.unique()[:50])
    )
    return shapes.as_long(table, chosen | ({"annotator": who} if who else {}), set(), codes)


def _usable(long: shapes.LongTable, main: Judgements) -> tuple[Table, pd.DataFrame]:
    """The rows that give a label for one of our items, with their annotator and that item."""
    table = replace(
        long.table, cells=long.table.cells.assign(**{"(id)": shapes.ids(long.table, long.items)})
    )
    items = side_files.known_ids(table, "(id)", main.rows.item_id)
    rows = pd.DataFrame(
        {"annotator_id": values.names(table.cells[long.annotator]), "item_id": items}
    )
    table = table.without(rows.annotator_id == "", "it names no candidate")
    table = table.without(items.isna(), "no person labelled its item")
    codes = replace(main.codes, scale=main.reading.labels or main.codes.scale)
    table = answers.only_answers(table, long.label, items, codes)
    answers.refuse_codes(table, long.label, items, codes)
    return table, rows.loc[table.cells.index]


def _from_file(side: str, table: Table, main: Judgements) -> tuple[shapes.LongTable, pd.DataFrame]:
    long = _as_long(side, table, main)
    table, rows = _usable(long, main)
    if rows.empty:
        raise HeurlibError(
            f"{table.source} has no {side.removesuffix('s')} label for the people's items, whose "
            f"ids look like {main.rows.item_id.iloc[0]!r}.{table.why_left_out()}"
        )
    spare = [n for n in table.cells if n not in (long.annotator, *long.items, long.label, "(id)")]
    table = table.noting(f"Columns not used: {listing(spare)}.") if spare else table
    return replace(long, table=table), rows


def candidates(table: Table, main: Judgements) -> SideFile:
    """Each candidate's first rating of each item that the people rated."""
    long, rows = _from_file("candidates", table, main)
    spare = [n for n in long.table.cells if n not in (long.annotator, *long.items, long.label)]
    in_order = rows.assign(community="", order=range(len(rows)))
    is_repeat = answers.repeats(long, in_order, spare, None, items_named=True)
    table = long.table.without(is_repeat, "it repeats a candidate and an item")
    rows = rows[~is_repeat].assign(label=main.reading.of(table, long.label))
    table = table.noting(f"They are {listing(rows.annotator_id.unique(), 10)}.")
    if strangers := (rows.label < 0).sum() * main.reading.is_classes:
        table = table.noting(f"Labels that no person gave, which count as wrong: {strangers:,}.")
    return side_files.accounted(table, rows)


def _with_gold_classes(main: Judgements, gold: Table, name: str) -> Judgements:
    """Gold may name a class that nobody chose. If it does so often, that is another spelling."""
    reading = main.reading
    if not reading.is_classes or not (is_strange := reading.of(gold, name) < 0).any():
        return main
    if is_strange.mean() > _MOST_STRANGE_GOLD:
        raise gold.fault(
            is_strange.idxmax(),
            name,
            f"is gold, but no annotator gave that label: they gave {listing(reading.labels, 12)}. "
            "Spell it as they do, or name it with --missing.",
        )
    strangers = scales.spellings(gold.cells[name][is_strange]).unique()
    note = f"No annotator gave these gold labels, so all count as wrong: {listing(strangers)}."
    reading = replace(reading, labels=(*reading.labels, *strangers))
    return replace(main, reading=reading, table=main.table.noting(note))


def with_gold(main: Judgements, file: Table | None) -> tuple[Judgements, pd.Series]:
    """The gold labels by item, from the gold column and the gold file together."""
    sources, known = [], pd.Series(dtype=float)
    if column := main.gold_column:
        cells = main.table.cells.assign(**{shapes.ITEM: main.rows.item_id})
        table = replace(main.table, cells=cells)
        table, rows = _usable(
            shapes.LongTable(table, main.annotator_column, [shapes.ITEM], column, {}), main
        )
        sources.append((table, column, rows))
    if file is not None:
        long, rows = _from_file("gold", file, main)
        sources.append((long.table, long.label, rows))
        main = replace(main, side_files=[side_files.accounted(long.table, rows)])
    for table, name, rows in (source for source in sources if len(source[2])):
        main = _with_gold_classes(main, table, name)
        labels = main.reading.of(table, name)
        first = rows.item_id.map(known).fillna(labels.groupby(rows.item_id).transform("first"))
        if (differs := labels != first).any():
            raise table.fault(
                differs.idxmax(), name, "is a second gold label for its item. Keep one."
            )
        known = known.combine_first(labels.groupby(rows.item_id, sort=False).first())
    places = " and ".join(f"'{name}' in {table.name}" for table, name, _ in sources)
    how = f"{places}, for {len(known):,} items" if sources else ""
    return replace(main, understood=main.understood | {"gold": how}), known


def systems(table: Table, main: Judgements) -> SideFile:
    """Each system's `score` for each item. Where the labels are classes, that is its class."""

    def classes(table: Table, column: str) -> pd.Series:
        filled = table.without(values.is_blank(table.cells[column]), "")
        return main.reading.of(filled, column).reindex(table.cells.index)

    cells = classes if main.reading.is_classes else values.numbers
    return side_files.system_scores(table, main.rows, cells)
