"""From a file or DataFrame to a table with one row per example or rating."""

import zipfile
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from heurlib.errors import HeurlibError
from heurlib.inputs.files import grids, label_studio, limits, mturk, records, surveys
from heurlib.inputs.files.roles import key
from heurlib.inputs.files.table import Table

Source: TypeAlias = pd.DataFrame | str | PathLike[str]

_EXPORTS = [
    mturk.unpack,
    label_studio.unpack,
    surveys.unpack_qualtrics,
    surveys.unpack_prolific,
    surveys.unpack_potato,
]
_EXPORTS_NAMES = ["hitid", "workerid", "responseid", "finished", "participantid", "timetaken"]


def _read_file(path: Path, usual: set[str]) -> Table:
    if not path.is_file():
        raise HeurlibError(f"There is no file {path}.")
    limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes", str(path))
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".tab" | ".txt":
            return grids.read_delimited(path, usual)
        case ".xlsx" | ".xlsm":
            return grids.read_workbook(path, usual)
        case ".json" | ".jsonl" | ".ndjson":
            return records.read_json(path)
        case ".parquet":
            return records.read_parquet(path)
    raise HeurlibError(f"{path} must end in .csv, .tsv, .xlsx, .json, .jsonl or .parquet.")


def read(source: Source, usual_names: Iterable[str]) -> Table:
    """`usual_names` are columns that the caller expects; they help to find the header."""
    if isinstance(source, pd.DataFrame):
        table = records.from_frame(source, "The DataFrame")
    else:
        path = Path(source).expanduser()
        try:
            table = _read_file(path, {*map(key, usual_names), *_EXPORTS_NAMES} - {""})
        except UnicodeError as error:
            raise HeurlibError(
                f"{path} is not UTF-8 text. Save it again as UTF-8 (in Excel: CSV UTF-8, or xlsx)."
            ) from error
        except (OSError, ValueError, KeyError, SyntaxError, zipfile.BadZipFile) as error:
            raise HeurlibError(f"{path} cannot be read as {path.suffix}: {error}") from error
    for unpack in _EXPORTS:
        if not table.cells.empty:
            table = unpack(table)
    if table.cells.empty:
        raise HeurlibError(f"{table.source} has no rows of data.{table.why_left_out()}")
    return table
