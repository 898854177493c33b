"""CSV, TSV and xlsx: rows of text, with a header somewhere near the top."""

import csv
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from heurlib.errors import HeurlibError
from heurlib.inputs.files import limits
from heurlib.inputs.files.roles import key, listing
from heurlib.inputs.files.table import Table

Row = list[str]
_ROWS_TO_FIND_HEADER = 60
_WORTH_SHARING = 150


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _familiar(row: Row, usual: Collection[str]) -> int:
    return len({key(cell) for cell in row if len(cell) < 100}.intersection(usual))


def _header_at(top: list[Row], usual: Collection[str]) -> int:
    """The first row that names two usual columns, or else the first as full as any."""
    widest = max(map(_filled, top), default=0)
    named = (
        at for at, row in enumerate(top) if _familiar(row, usual) > 1 and 2 * _filled(row) > widest
    )
    # A header may start with an empty cell, above an index column.
    full = (at for at, row in enumerate(top) if _filled(row) + (row[:1] == [""]) >= widest)
    return next(chain(named, full), 0)


def distinct_names(header: Iterable[object]) -> list[str]:
    """Column names that are all filled and all different."""
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        name = str(cell).strip() or f"(column {number})"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} (copy {seen[name]})")
    return names


def _table(rows: Iterator[Row], source: str, usual: Collection[str]) -> Table:
    top = list(islice(rows, _ROWS_TO_FIND_HEADER))
    start = _header_at(top, usual)
    header = top[start] if top else []
    limits.check(len(header), limits.COLUMNS, "columns", source)
    width, shared = len(header), dict[str, str]()
    kept, numbers, blank, repeats = [], [], 0, 0
    for number, row in enumerate(chain(top[start + 1 :], rows), start + 2):
        if not any(map(str.strip, row)):
            blank += 1
        elif row == header:
            repeats += 1
        elif len(row) > width and _filled(row[width:]):
            raise HeurlibError(
                f"{source}, row {number} has {len(row)} cells, and the header in row {start + 1} "
                f"has {width}. Put quotes around any cell that holds the separator."
            )
        else:
            # A passage that stands in many rows is stored once.
            cells = [shared.setdefault(c, c) if len(c) > _WORTH_SHARING else c for c in row[:width]]
            kept.append(cells + [""] * (width - len(cells)))
            numbers.append(number)
        if number > limits.ROWS:
            limits.check(number, limits.ROWS, "rows", source)
    frame = pd.DataFrame(kept, columns=distinct_names(header), dtype=object)
    skipped = {"above the header": start, "blank": blank, "repeating the header": repeats}
    notes = tuple(f"Rows skipped as {why}: {count}." for why, count in skipped.items() if count)
    return Table(source, frame, frame, pd.Series(numbers, dtype=int), notes)


def bounded_lines(file: TextIO, source: str) -> Iterator[str]:
    while line := file.readline(limits.LINE_CHARACTERS + 1):
        limits.check(len(line), limits.LINE_CHARACTERS, "characters in a line", source)
        yield line


def _separator(sample: list[str], usual: Collection[str]) -> str:
    """The one that shows the most usual column names, or else gives the most rows of one width."""

    def fit(separator: str) -> tuple[int, int]:
        rows: list[Row] = []
        with suppress(csv.Error):
            rows.extend(csv.reader(sample, delimiter=separator))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        familiar = max((_familiar(row, usual) for row in rows if len(row) > 1), default=0)
        return familiar, max(widths.values(), default=0)

    return max(",\t;|", key=fit)


def _parsed(lines: Iterable[str], separator: str, source: str, *, spaced: bool) -> Iterator[Row]:
    number = 0
    try:
        for row in csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced):
            number += 1
            yield row
    except csv.Error as error:
        if "field limit" in str(error):
            most = f"{limits.CELL_CHARACTERS:,} characters"
            problem = f"a cell is over the limit of {most}, or its quote is never closed"
        else:
            problem = 'a quote is out of place. Inside a quoted cell, write " as ""'
        raise HeurlibError(f"{source}, row {number + 1}: {problem}.") from error


def _unquoted_tsv(line: str) -> bool:
    """Tab-separated files are often written with no quoting, so that a quote is just text."""
    return any(
        c.startswith('"') and c.count('"') % 2 == 0 and not c.endswith('"')
        for c in line.rstrip("\r\n").split("\t")
    )


def read_delimited(path: Path, usual: Collection[str]) -> Table:
    """A CSV or TSV file. The `usual` column names help to find its separator and header."""
    source, limit_before = str(path), csv.field_size_limit(limits.CELL_CHARACTERS)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = bounded_lines(file, source)
            sample = list(islice(lines, 4 * _ROWS_TO_FIND_HEADER))
            separator = _separator(sample, usual)
            # If a space follows every separator, the file was typed by hand and those are dropped.
            spaced = not re.search(re.escape(separator) + r"[^ \r\n]", "".join(sample))
            rows = _parsed(chain(sample, lines), separator, source, spaced=spaced)
            if separator == "\t" and any(map(_unquoted_tsv, sample)):
                rows = (line.rstrip("\r\n").split("\t") for line in chain(sample, lines))
            return replace(_table(rows, source, usual), semicolons=separator == ";")
    finally:
        csv.field_size_limit(limit_before)


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # the size that a file states for itself is often wrong
    for row in sheet.iter_rows(values_only=True):
        yield ["" if cell is None else str(cell) for cell in row]


def read_workbook(path: Path, usual: Collection[str]) -> Table:
    """The one sheet of a workbook that holds the data."""
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    limits.check(unpacked, limits.DOCUMENT_BYTES, "bytes when unpacked", str(path))
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook:
        tops = {s.title: list(islice(_sheet_rows(s), _ROWS_TO_FIND_HEADER)) for s in workbook}
        used = [title for title, top in tops.items() if any(map(_filled, top))] or list(tops)[:1]
        likely = [t for t in used if any(_familiar(row, usual) > 1 for row in tops[t])] or used
        if len(likely) > 1:
            raise HeurlibError(
                f"{path} has data in the sheets {listing(likely)}. Save one on its own."
            )
        table = _table(_sheet_rows(workbook[likely[0]]), str(path), usual)
    return table.noting(f"Only the sheet '{likely[0]}' is read.") if len(used) > 1 else table
