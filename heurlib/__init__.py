"""Annotator heuristic traces. docs/library.md lists the names that are public."""

import warnings
from typing import TYPE_CHECKING

from heurlib import old_paths
from heurlib.errors import HeurlibError
from heurlib.exports import export_lazily

if TYPE_CHECKING:
    from heurlib.auditing.run import audit
    from heurlib.comparing.run import compare
    from heurlib.heuristics.records import Feature

# Importing pooch in a kernel warns about progress widgets, which the notebooks do not use.
warnings.filterwarnings("ignore", "IProgress not found")
old_paths.install()

__version__ = "0.1.0"
__all__ = ["Feature", "HeurlibError", "__version__", "audit", "compare"]
_HOMES = {"auditing.run": "audit", "comparing.run": "compare", "heuristics.records": "Feature"}
export_lazily(__name__, **_HOMES)
