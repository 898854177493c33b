"""A run folder and its manifest. docs/run-folder.md describes the format."""

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from heurlib.errors import HeurlibError
from heurlib.places import BUILT_IN_STUDIES, sha256

FORMAT = 1
# The topic of the finding with which a step says that a published data set could not be had.
MISSING_DATA = "Missing data"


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
        return any(finding.startswith(f"**{MISSING_DATA}.**") for finding in self.findings)

    def digest(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one move, so that an interruption leaves the old one or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, "utf-8")
    partial.replace(path)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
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
        write_whole(self._manifest, json.dumps(manifest, indent=1, allow_nan=False) + "\n")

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
        if self._manifest.exists():
            if self.study != study:
                raise HeurlibError(
                    f"{self.path} holds a run on the study '{self.study}', not '{study}'. "
                    "Choose another folder."
                )
            return
        try:
            if self.path.exists() and any(self.path.glob("[!.]*")):
                raise HeurlibError(f"{self.path} holds other files. Choose a new or empty folder.")
            self._write(study, {})
        except OSError as error:
            raise HeurlibError(f"Cannot write a run to {self.path}: {error.strerror}.") from error

    def commit(self, number: str, record: Record, staging: Path) -> None:
        """Move a finished notebook's files into place, and drop those it no longer writes."""
        study, records = self._read()
        # In JupyterLab a notebook can finish twice, with only some files staged anew.
        for file in (file for file in record.outputs if (staging / file).exists()):
            (self.path / file).parent.mkdir(parents=True, exist_ok=True)
            (staging / file).replace(self.path / file)
        earlier = records[number].outputs if number in records else {}
        for file in earlier.keys() - record.outputs.keys():
            if (self.path / file).resolve().is_relative_to(self.path.resolve()):
                (self.path / file).unlink(missing_ok=True)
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
