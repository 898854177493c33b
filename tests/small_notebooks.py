"""Projects of three-cell notebooks, for tests of the running and not of the analysis."""

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from heurlib import places

KERNEL = {"kernelspec": {"name": "python3", "display_name": "", "language": "python"}}
PARAMETERS = 'study = "demo"\nprofile = "quick"\nout = ""\n'


def write_notebook(path, *cells, parameters=""):
    first = new_code_cell(PARAMETERS + parameters, metadata={"tags": ["parameters"]})
    path.parent.mkdir(parents=True, exist_ok=True)
    (path.parent / places.PROJECT_MARKER).touch()
    nbformat.write(new_notebook(cells=[first, *map(new_code_cell, cells)], metadata=KERNEL), path)
    return path


def write_step(path, *cells, parameters=""):
    """A notebook that opens its step, runs these cells, and finishes."""
    imports = "import pandas as pd\nfrom heurlib.runs import open_step"
    set_up = f"{imports}\nstep = open_step('{path.stem}')"
    return write_notebook(path, set_up, *cells, "step.finish()", parameters=parameters)
