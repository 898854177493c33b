"""A run folder and its manifest. docs/run-folder.md describes the format."""

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from heurlib.errors import HeurlibError
from heurlib.places import BUILT_IN_STUDIES, NUMBERED, sha256
from heurlib.report.output import OutputFolder, files_in

FORMAT = 1
# The topic of the finding with which a step says that a published data set could not be had.
MISSING_DATA = "Missing data"
# What a run writes beside its steps' outputs.
_BESIDE_OUTPUTS = ["manifest.json", "index.html", "[0-9][0-9]_*.html", f"*/{NUMBERED}"]


@dataclass
class Record:
    """What one finished notebook read, wrote and found. Files map their path to their SHA-256."""

    notebook: str
    parameters: dict[str, Any]
    versions: dict[str, str]
    inputs: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)
    claims: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def lacked_data(self) -> bool:
        """Whether the step left something out because a published set could not be had."""
        return any(finding.startswith(f"**{MISSING_DATA}.**") for finding in self.findings)

    def digest(self) -> str:
        text = json.dumps(asdict(self), sort_keys=True, default=str)
        return hashlib.sha256(text.encode()).hexdigest()


class RunFolder:
    """A run's folder, read through its manifest."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.output = OutputFolder(path, "run")
        self._manifest = path / "manifest.json"

    def _read(self) -> tuple[str, dict[str, Record]]:
        try:
            manifest = json.loads(self._manifest.read_bytes())
            if manifest["format"] > FORMAT:
                raise HeurlibError(f"{self.path} was written by a newer heurlib. Upgrade heurlib.")
            steps = {number: Record(**record) for number, record in manifest["steps"].items()}
            return manifest["study"], steps
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise HeurlibError(
                f"{self._manifest} is not a run's manifest, or is damaged. Choose another folder."
            ) from error

    def _write(self, study: str, records: dict[str, Record]) -> None:
        steps = {number: asdict(records[number]) for number in sorted(records)}
        manifest = {"format": FORMAT, "study": study, "steps": steps}
        text = json.dumps(manifest, indent=1, allow_nan=False, default=str) + "\n"
        with self.output.writing() as scratch:
            (scratch / self._manifest.name).write_text(text, "utf-8")

    @property
    def study(self) -> str:
        return self._read()[0]

    @property
    def records(self) -> dict[str, Record]:
        return self._read()[1]

    def claim(self, study: str) -> None:
        """Make this the folder of a run on `study`, unless it holds anything else."""
        if study not in BUILT_IN_STUDIES:
            study = f"file {Path(study).name}"
        if not self._manifest.exists():
            self._write(study, {})
        elif self.study != study:
            raise HeurlibError(
                f"{self.path} holds a run on the study '{self.study}', not '{study}'. "
                "Choose another folder."
            )
        elif not self.output.ledger.exists():  # the first release kept none
            beside = (files_in(self.path, pattern) for pattern in _BESIDE_OUTPUTS)
            self.output.record(set().union(*beside, *(r.outputs for r in self.records.values())))

    def commit(self, number: str, record: Record, staging: Path) -> None:
        """Move a finished notebook's files into place, and drop those it no longer writes."""
        study, records = self._read()
        earlier = records[number].outputs if number in records else {}
        self.output.install(staging, outdated=earlier.keys() - record.outputs.keys())
        self._write(study, records | {number: record})
        shutil.rmtree(staging, ignore_errors=True)

    def stale(self) -> list[str]:
        """The steps, in order, whose inputs have changed since they ran, directly or upstream."""
        current: dict[str, str] = {}
        stale = []
        for number, record in sorted(self.records.items()):
            if all(current.get(file) == digest for file, digest in record.inputs.items()):
                current |= record.outputs
            else:
                stale.append(number)
        return stale

    def handed_on(self, number: str, file: str) -> str:
        """The SHA-256 of a file that step `number` wrote, if it is there, whole and up to date."""
        record, stale = self.records.get(number), self.stale()
        path = self.path / file
        if record is None or file not in record.outputs or not path.exists():
            fault, first = "is missing", number
        elif number in stale:
            fault, first = "is out of date, because an earlier step has changed", stale[0]
        elif sha256(path) != record.outputs[file]:
            fault, first = "has changed since it was written", number
        else:
            return record.outputs[file]
        raise HeurlibError(
            f"{path} {fault}. Run notebook {first} first, or all of them with `heurlib run`."
        )
