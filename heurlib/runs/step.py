"""A notebook's link to its run folder: what it loads, shows, saves and reproduces."""

import platform
import shutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure

from heurlib import parameters as checks
from heurlib import places
from heurlib.data import registry
from heurlib.models.checkpoints import check_profile
from heurlib.models.runner import Runner
from heurlib.report import plots, scorecard, tables
from heurlib.report.prose import SIMULATED, listing
from heurlib.runs.folder import MISSING_DATA, Record, RunFolder

_PACKAGES = ["heurlib", "numpy", "pandas", "scipy", "scikit-learn", "sentencex"]
_MODEL_PACKAGES = ["torch", "transformers"]


class Step:
    """Files are staged, and enter the run folder together when the notebook calls `finish`."""

    def __init__(self, notebook: str, folder: RunFolder, parameters: dict[str, Any]) -> None:
        self.folder = folder
        self._study = parameters["study"]
        self.simulated = self._study == "demo"
        self._number = notebook.split("_")[0]
        self._staging = folder.path / ".staging" / self._number
        self._staged: set[str] = set()
        self._findings: dict[str, str] = {}
        packages = _PACKAGES if parameters["profile"] == "quick" else _PACKAGES + _MODEL_PACKAGES
        versions = {"python": platform.python_version()}
        versions |= {package: version(package) for package in packages}
        settings = {name: value for name, value in parameters.items() if name != "out"}
        self._record = Record(notebook, settings, versions)
        self._settings = dict(settings)
        shutil.rmtree(self._staging, ignore_errors=True)

    def _stage(self, file: str) -> Path:
        self._staged.add(file)
        (self._staging / file).parent.mkdir(parents=True, exist_ok=True)
        return self._staging / file

    def _marked(self, caption: str) -> str:
        return f"Simulated data. {caption}" if self.simulated else caption

    @contextmanager
    def simulating(self) -> Iterator[None]:
        """Mark the tables and figures made inside as simulated, whatever the study."""
        before, self.simulated = self.simulated, True
        try:
            yield
        finally:
            self.simulated = before

    def load(self, name: str) -> pd.DataFrame:
        """A table that an earlier notebook saved, such as `01/examples`."""
        number, file = name.split("/")[0], f"steps/{name}.parquet"
        self._record.inputs[file] = self.folder.handed_on(number, file)
        records = self.folder.records
        for earlier in (n for n in records if "00" < n <= number):
            self._settings = records[earlier].parameters | self._settings
        return pd.read_parquet(self.folder.path / file)

    def save(self, **frames: pd.DataFrame) -> None:
        """Hand tables on to later notebooks."""
        for name, frame in frames.items():
            frame.to_parquet(self._stage(f"steps/{self._number}/{name}.parquet"))

    def runner(self, scheduler: str, threads: int, workers_per_gpu: int = 1) -> Runner:
        """Runs fits, and caches them in this run folder."""
        return Runner(self.folder.path / "fits", scheduler, threads, workers_per_gpu)

    def export(self, name: str, frame: pd.DataFrame, caption: str) -> None:
        """Write a table as CSV and LaTeX, without showing it."""
        self._write_table(name, frame, frame, caption)

    def _write_table(self, name: str, frame: pd.DataFrame, shown: pd.DataFrame, text: str) -> None:
        stem = f"tables/{self._number}_{name}"
        marked = frame.assign(data="simulated") if self.simulated else frame
        tables.write_csv(marked, self._stage(f"{stem}.csv"))
        self._stage(f"{stem}.tex").write_text(tables.to_latex(shown, self._marked(text)), "utf-8")

    def table(
        self, name: str, frame: pd.DataFrame, caption: str, shown: pd.DataFrame | None = None
    ) -> None:
        """Show and write a table. The CSV holds `frame`; page and LaTeX hold `shown`, if given."""
        shown = frame if shown is None else shown
        self._write_table(name, frame, shown, caption)
        display(HTML(tables.to_html(shown, self._marked(caption))))

    def show(self, frame: pd.DataFrame, caption: str) -> None:
        """Show a table that is an illustration, not a result."""
        display(HTML(tables.to_html(frame, caption)))

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Show a figure, and write it as PNG and PDF."""
        stem = f"figures/{self._number}_{name}"
        png = self._stage(f"{stem}.png")
        plots.save(figure, png, self._stage(f"{stem}.pdf"), simulated=self.simulated)
        width = round(figure.get_figwidth() * 96)
        display(Image(png.read_bytes(), width=width, alt=self._marked(caption)))
        display(Markdown(f"*{self._marked(caption)}*"))

    def say(self, markdown: str) -> None:
        display(Markdown(markdown))

    def finding(self, topic: str, markdown: str) -> None:
        """Say something that the overview repeats. A cell run again replaces its `topic`."""
        self._findings[topic] = f"**{topic}.** {markdown}"
        self.say(self._findings[topic])

    def reproduce(
        self, values: Mapping[str, float], note: str = "", *, other_setup: bool = False
    ) -> None:
        """Enter computed values in the scorecard, by the id of the published number."""
        if self._study != "paper":
            return
        for claim in filter(values.__contains__, scorecard.published().id):
            value = values[claim]
            changed = scorecard.departures(claim, self._settings)
            self._record.claims[claim] = {
                "value": float(value) if np.isfinite(value) else None,
                "note": f"Run with {changed}, unlike the paper." if changed else note,
                "other_setup": other_setup or bool(changed),
            }

    def current_records(self) -> list[Record]:
        """The records of the other notebooks that have run and are up to date."""
        skipped = {self._number, *self.folder.stale()}
        return [record for n, record in self.folder.records.items() if n not in skipped]

    def scorecard(self) -> pd.DataFrame:
        """Set every reproduced value beside the published one, and write `scorecard.csv`."""
        claims = {k: v for record in self.current_records() for k, v in record.claims.items()}
        lacking = [r.notebook[:2] for r in self.current_records() if r.lacked_data]
        card = scorecard.judge(claims, study=self._study, lacking_data=lacking)
        tables.write_csv(card[scorecard.COLUMNS], self._stage("scorecard.csv"))
        return card

    def lacks(self, *data_sets: str) -> bool:
        """Whether any of these published sets cannot be had. If so, the run says which."""
        missing = [
            name for name in data_sets if self._study == "paper" and not registry.is_available(name)
        ]
        if missing:
            self.finding(
                MISSING_DATA,
                f"This run could not get {listing(missing)}, so what needs it is skipped. "
                "`heurlib fetch` downloads it, or says why it cannot.",
            )
        return bool(missing)

    def skip(self, reason: str) -> NoReturn:
        """End the notebook here, because the study lacks what it needs. That is no failure."""
        self.finding("Skipped", reason)
        self.finish()
        warnings.filterwarnings("ignore", "To exit: use")
        raise SystemExit(0)  # papermill takes this for success

    def finish(self) -> None:
        """Put everything staged into the run folder."""
        for file in sorted(self._staged):
            self._record.outputs[file] = places.sha256(self._staging / file)
        self._record.findings = list(self._findings.values())
        self.folder.commit(self._number, self._record, self._staging)
        self._staged = set()


def open_step(notebook: str, *, study: str, profile: str, out: str, **others: Any) -> Step:
    """Check a notebook's parameters and open its run folder."""
    parameters = {"study": study, "profile": profile, "out": out, **others}
    if shell := get_ipython():
        checks.check_names(checks.injected_names(shell.user_ns["In"]), parameters)
    checks.check_values(parameters)
    check_profile(profile)
    folder = RunFolder(places.run_folder(study, profile, out))
    folder.claim(study)
    step = Step(notebook, folder, parameters)
    if step.simulated:
        step.say(f"> **{SIMULATED}**")
    elif study != "paper":
        step.say(
            "> **This run is on your own file.** "
            "The text explains the paper; the results are yours."
        )
    return step
