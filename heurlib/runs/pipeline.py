"""`heurlib run` and `heurlib init`: the notebooks in order, then the site."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from heurlib import parameters as checks
from heurlib import places
from heurlib.data.registry import FIRST_PAPERS_SET, fetch_set
from heurlib.errors import DataUnavailableError, HeurlibError, NotebookError
from heurlib.machine import preflight, supplies
from heurlib.models.checkpoints import check_profile
from heurlib.runs import site
from heurlib.runs.execute import declared_parameters, execute
from heurlib.runs.folder import RunFolder


def _chosen(only: Sequence[str]) -> list[Path]:
    """The notebooks to run. The overview sums up the others, so it always runs, and runs last."""
    folder = places.notebooks_to_run()
    notebooks = sorted(
        folder.glob(places.NUMBERED), key=lambda path: (path.name[:2] == "00", path.name)
    )
    numbers = sorted(path.name[:2] for path in notebooks)
    if "00" not in numbers:
        raise HeurlibError(f"{folder} has no overview notebook. Restore it with `heurlib init`.")
    wanted = {name.split("_")[0].zfill(2) for names in only for name in names.split(",")}
    if unknown := sorted(wanted.difference(numbers)):
        raise HeurlibError(f"There is no notebook {unknown[0]}. Choose from {', '.join(numbers)}.")
    return [path for path in notebooks if not wanted or path.name[:2] in wanted | {"00"}]


def _or_demo(out: str) -> tuple[str, str]:
    """The study and folder when none is named: the demo only without the first paper's data."""
    try:
        fetch_set(FIRST_PAPERS_SET)
    except DataUnavailableError as error:
        print(f"The paper's data is not available. {error}")
        print("Running the demo instead. Its data is SIMULATED.\n", flush=True)
        return "demo", str(Path(out, "demo")) if out else ""
    return "paper", out


def _shipped_parameters(declared: Mapping[Path, dict[str, Any]]) -> dict[str, Any]:
    """The defaults of our own notebooks. In one that a user added, a name may mean anything."""
    return {
        name: value
        for notebook, cell in declared.items()
        if (places.shipped_notebooks() / notebook.name).exists()
        for name, value in cell.items()
        if value is not None
    }


def _run_in_order(plan: Mapping[Path, dict[str, Any]], folder: RunFolder) -> None:
    overview = list(plan)[-1]
    for done, (notebook, parameters) in enumerate(plan.items()):
        print(f"[{done + 1}/{len(plan)}] {notebook.stem}", flush=True)
        try:
            execute(notebook, parameters, folder)
        except NotebookError:
            if done and notebook != overview:
                # The scorecard and site must show the steps that did finish.
                with suppress(NotebookError):
                    execute(overview, plan[overview], folder)
                site.build(folder)
            raise
    site.build(folder)


def run(given: Mapping[str, str], only: Sequence[str]) -> None:
    """Run the notebooks with parameters as typed on a command line, and then build the site."""
    started = time.monotonic()
    declared = {notebook: declared_parameters(notebook) for notebook in _chosen(only)}
    defaults = {name: value for cell in declared.values() for name, value in cell.items()}
    for notebook in _chosen(()):
        if unreached := sorted(given.keys() & declared_parameters(notebook).keys() - set(defaults)):
            raise HeurlibError(
                f"'{unreached[0]}' is a parameter of notebook {notebook.name[:2]}. "
                "Add that to --only."
            )
    values = {"profile": "quick", "out": ""} | checks.parse(given.items(), defaults)
    checks.check_values(values)
    check_profile(values["profile"])
    in_effect = _shipped_parameters(declared) | values
    if values["profile"] != "quick":
        study = values.get("study", "paper")
        likely_folder = places.run_folder(study, values["profile"], values["out"])
        preflight.check(in_effect, supplies.writes(in_effect, likely_folder))
    if "study" not in values:
        values["study"], values["out"] = _or_demo(values["out"])
    elif values["study"] == "paper" and any(path.name[:2] == "01" for path in declared):
        fetch_set(FIRST_PAPERS_SET)  # fails before a folder is made
    if values["study"] in places.BUILT_IN_STUDIES:  # on a user's file, some notebooks may not run
        supplies.confirm(in_effect)
    folder = RunFolder(places.run_folder(values["study"], values["profile"], values["out"]))
    folder.check_free(values["study"])
    values["out"] = str(folder.path)
    plan = {
        notebook: {name: value for name, value in values.items() if name in cell}
        for notebook, cell in declared.items()
    }
    with folder.output.locked(seconds=0):
        folder.claim(values["study"])
        _run_in_order(plan, folder)
    if stale := folder.stale():
        print(f"Now out of date: {', '.join(stale)}. Run again without --only to refresh them.")
    if lacking := [number for number, record in folder.records.items() if record.lacked_data]:
        print(f"Some data was missing in {', '.join(lacking)}. The overview says what was skipped.")
    data = " on SIMULATED data" if values["study"] == "demo" else ""
    print(f"Done{data} in {time.monotonic() - started:.0f} s. Open {folder.path / 'index.html'}")
