"""Annotator heuristic traces. docs/library.md lists the names that are public."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from heurlib.errors import HeurlibError

if TYPE_CHECKING:
    from heurlib.auditing.run import audit
    from heurlib.communities.comparison import compare
    from heurlib.heuristics.features import Feature

# Importing pooch in a kernel warns about progress widgets, which the notebooks do not use.
warnings.filterwarnings("ignore", "IProgress not found")

__version__ = "0.1.0"
__all__ = ["Feature", "HeurlibError", "__version__", "audit", "compare"]

# Imported on first use, so that `heurlib --help` answers at once.
_HOMES = {
    "audit": "heurlib.auditing.run",
    "compare": "heurlib.communities.comparison",
    "Feature": "heurlib.heuristics.features",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'heurlib' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
