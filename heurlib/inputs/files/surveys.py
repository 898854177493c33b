"""Exports of Qualtrics, Prolific and Potato."""

from heurlib.inputs.files import one_hot, values
from heurlib.inputs.files.roles import key
from heurlib.inputs.files.table import Table


def unpack_qualtrics(table: Table) -> Table:
    column = {key(name): name for name in table.cells}
    if not {"responseid", "finished"} <= set(column):
        return table
    table = table.noting("This is a Qualtrics export.")
    top = values.texts(table.cells[column["responseid"]][:2])
    is_header = top.str.contains("ImportId") | (top == "Response ID")
    table = table.without(
        is_header.reindex(table.cells.index, fill_value=False), "a further header row"
    )
    for name, previews in {
        "status": ["1", "survey preview"],
        "distributionchannel": ["preview"],
    }.items():
        if name in column:
            preview = values.keywords(table.cells[column[name]]).isin(previews)
            table = table.without(preview, f"a preview, by its {column[name]}")
    return table.without(
        values.truths(table.cells[column["finished"]]) != 1, "the survey was not finished"
    )


def unpack_prolific(table: Table) -> Table:
    if not {"participantid", "status", "timetaken"} <= set(map(key, table.cells)):
        return table
    withheld = table.cells.isin(values.WITHHELD)
    note = f"This is a Prolific export. {withheld.sum().sum()} withheld values count as missing."
    return table.reshaped(table.cells.mask(withheld, "")).noting(note)


def unpack_potato(table: Table) -> Table:
    if not {"instanceid", "userid"} <= set(map(key, table.cells)):
        return table
    return table.reshaped(one_hot.collapsed(table.cells, list(table.cells)))
