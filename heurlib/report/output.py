"""The one way to write a folder of results: whole files, and never at the cost of anyone else's."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from heurlib import places
from heurlib.errors import HeurlibError

_HEADING = "heurlib wrote these files, and may replace them. It leaves all others alone."
# The first release's ledgers had another heading and no list. These are the names that it wrote.
_FIRST_RELEASE = {
    "audit": "report.html annotators.csv examples.csv left_out.csv splits/random/train.parquet "
    "splits/random/test.parquet splits/challenge/train.parquet splits/challenge/test.parquet",
    "compare": "report.html communities.csv items.csv agreement.csv systems.csv left_out.csv",
    "collect": "examples.jsonl examples.scores.csv examples.labels.csv examples.predictions.csv "
    "reflection_answers.csv skimming.csv labels.csv ratings.csv survey_ledger.csv "
    "survey_answers.csv survey_raters.csv",
}


def files_in(folder: Path, pattern: str = "**/*") -> set[str]:
    """The files that match, named as a ledger or a manifest names them."""
    return {path.relative_to(folder).as_posix() for path in folder.glob(pattern) if path.is_file()}


class OutputFolder:
    """A folder with a hidden ledger of the files that `tool` wrote. Only those are ever touched."""

    def __init__(self, path: Path, tool: str) -> None:
        self.path, self.ledger, self._tool = path, path / f".heurlib-{tool}", tool

    @property
    def ours(self) -> set[str]:
        """The files in the ledger, by their paths within the folder."""
        heading, *names = (
            self.ledger.read_text("utf-8").split("\n") if self.ledger.exists() else [_HEADING]
        )
        return set(names if heading == _HEADING else _FIRST_RELEASE.get(self._tool, "").split())

    def record(self, names: Collection[str]) -> None:
        """Replace the ledger, in one move."""
        partial = self.ledger.with_suffix(".partial")
        partial.write_text("\n".join([_HEADING, *sorted(names)]), "utf-8")
        partial.replace(self.ledger)

    def check_free(self) -> None:
        """The folder must be new or empty, or hold an earlier result of the same tool."""
        if self.path.is_file() or (any(self.path.glob("[!.]*")) and not self.ledger.exists()):
            raise HeurlibError(f"{self.path} holds other files. Choose a new or empty folder.")

    def install(self, staging: Path, outdated: Collection[str]) -> None:
        """Move every file of `staging` into place, and delete those of ours that are `outdated`."""
        ours, new = self.ours, files_in(staging)
        if taken := [self.path / name for name in new - ours if (self.path / name).exists()]:
            raise HeurlibError(f"heurlib did not write {min(taken)}, and needs its name. Move it.")
        # Recorded first, so that an interruption leaves no file of ours unlisted.
        self.record(ours | new)
        for name in new:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(self.path / name)
        gone = ours.intersection(outdated) - new
        for path in (self.path / name for name in gone):
            if path.parent.resolve().is_relative_to(self.path.resolve()):
                path.unlink(missing_ok=True)
                with suppress(OSError):  # a folder that still holds files stays
                    path.parent.rmdir()
        self.record((ours | new) - gone)

    @contextmanager
    def writing(self, outdated: Collection[str] = ()) -> Iterator[Path]:
        """A scratch folder, whose files are installed together if the block ends without error."""
        self.check_free()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".", dir=self.path) as scratch:
                yield Path(scratch)
                self.install(Path(scratch), outdated)
        except OSError as error:
            raise HeurlibError(
                f"Cannot write to {self.path}: {error.strerror or error}."
            ) from error


def folder_for(file: Path, tool: str, out: str | None) -> Path:
    """Where a command's results for `file` go. It is checked now, before the work starts."""
    folder = Path(out or places.project_root() / f"reports/{file.stem}-{tool}").expanduser()
    OutputFolder(folder, tool).check_free()
    if file.resolve().is_relative_to(folder.resolve()):
        raise HeurlibError(f"{file} lies in {folder}, and could be replaced. Use another --out.")
    return folder
