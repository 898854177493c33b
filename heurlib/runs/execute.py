"""One notebook through papermill, on a kernel of this very Python."""

import errno
import logging
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from tqdm.contrib import DummyTqdmFile

from heurlib import errors, places
from heurlib.parameters import assigned
from heurlib.report.output import LOCKED_FOLDER
from heurlib.runs.folder import RunFolder
from heurlib.runs.reuse import recipe


def _kernel_with(environment: Mapping[str, str]) -> type[AsyncKernelManager]:
    class OwnKernel(AsyncKernelManager):
        """Ignores installed kernel specs, one of which may be named python3 and lack heurlib."""

        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options, env={**os.environ, **environment})

    return OwnKernel


def declared_parameters(notebook: Path) -> dict[str, Any]:
    """The parameters of a notebook, with their defaults."""
    try:
        for cell in nbformat.read(notebook, as_version=4).cells:
            if "parameters" in cell.metadata.get("tags", []):
                return assigned(cell.source)
    except (ValueError, SyntaxError, nbformat.ValidationError) as error:
        raise errors.HeurlibError(f"{notebook} cannot be read: {error}") from error
    raise errors.HeurlibError(f"{notebook} has no cell tagged 'parameters'. Add the tag.")


def _without_run_details(notebook: Any) -> Any:
    """Drop timings, progress lines and the folder, so that a notebook holds only its results."""
    notebook.metadata.pop("papermill", None)
    for at, cell in enumerate(notebook.cells):
        if any(output.get("ename") == "SystemExit" for output in cell.get("outputs", [])):
            # The notebook skipped the rest of itself.
            cell.outputs = [output for output in cell.outputs if output.output_type != "error"]
            del notebook.cells[at + 1 :]
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.id = "injected-parameters"
            lines = cell.source.splitlines()
            cell.source = "\n".join(line for line in lines if not line.startswith("out = "))
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


def _run(notebook: Path, parameters: Mapping[str, Any], attempt: Path, folder: RunFolder) -> Any:
    # Papermill would log what `stderr_file` already shows.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    told = {places.RUNNING_NOTEBOOK: notebook.stem, LOCKED_FOLDER: str(folder.path.resolve())}
    return papermill.execute_notebook(
        nbformat.read(notebook, as_version=4),
        # Papermill reads a path as a format string.
        str(attempt).replace("{", "{{").replace("}", "}}"),
        parameters=dict(parameters),
        kernel_name="python3",
        kernel_manager_class=_kernel_with(told),
        extra_arguments=["--log-level=ERROR"],
        # Everything is written before the kernel stops, and a graceful exit now and then trips an
        # assertion in ZeroMQ.
        shutdown_kernel="immediate",
        request_save_on_cell_execute=False,
        progress_bar={"desc": f"  {notebook.stem}", "leave": False, "disable": None},
        stderr_file=DummyTqdmFile(sys.stderr),
    )


def _explained(error: Exception, kept: Path) -> errors.NotebookError:
    if not isinstance(error, papermill.PapermillExecutionError):
        return errors.NotebookError(
            f"The kernel of {kept.name} was killed, most often for want of memory. "
            "Earlier results are whole. Free some memory and run it again."
        )
    if re.search(rf"(?i)errno ({errno.ENOSPC}|{errno.EDQUOT})\b", error.evalue):
        return errors.NotebookError(
            f"The disk filled up during {kept.name}. Earlier results are whole. Free some space, "
            "and run it again.",
            bad_input=True,
        )
    bad_input = hasattr(errors, error.ename)
    cause = error.evalue if bad_input else f"{error.ename}: {error.evalue}"
    first_line = error.source.strip().splitlines()[0]
    return errors.NotebookError(
        f"{kept.name} stopped at cell [{error.exec_count}] ({first_line}):\n{cause}\n"
        f"Earlier results are whole. The notebook as far as it ran: {kept}",
        bad_input=bad_input,
    )


def execute(notebook: Path, parameters: Mapping[str, Any], folder: RunFolder) -> None:
    """Run `notebook` into `folder`. One that fails is kept in `failed/` and replaces nothing."""
    failed, number = f"failed/{notebook.name}", notebook.name[:2]
    made_from = recipe(notebook, parameters)
    with folder.output.writing(outdated=[failed]) as scratch:
        (scratch / "failed").mkdir()
        try:
            done = _run(notebook, parameters, scratch / failed, folder)
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            with suppress(errors.HeurlibError):  # the notebook's own failure matters more
                folder.output.install(scratch, outdated=[])
            raise _explained(error, folder.path / failed) from error
        if number in folder.records:
            # Lets the site and a sweep tell when the step has since been run some other way.
            done.metadata["heurlib"] = {"record": folder.digest(number), "recipe": made_from}
        nbformat.write(_without_run_details(done), scratch / failed)
        (scratch / "failed").rename(scratch / "notebooks")
        way_back = places.way_back(folder.path / "notebooks")
        (scratch / "notebooks" / places.WAY_BACK).write_text(way_back, "utf-8")
