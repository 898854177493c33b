"""Users' files, as they really save them. docs/files.md lists the formats and limits."""

from heurlib.inputs.files.reader import Source, paths, read
from heurlib.inputs.files.table import Table

__all__ = ["Source", "Table", "paths", "read"]
