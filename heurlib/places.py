"""Where notebooks, downloads and runs live, whichever folder the process started in."""

import hashlib
import os
from pathlib import Path

_PACKAGE = Path(__file__).parent
PROJECT_MARKER = ".heurlib"
# The environment variable in which `heurlib run` tells a kernel which notebook it is running.
RUNNING_NOTEBOOK = "HEURLIB_NOTEBOOK"
NUMBERED = "[0-9][0-9]_*.ipynb"
BUILT_IN_STUDIES = ("paper", "demo")


def project_root() -> Path:
    """The working folder, or its parent in `notebooks/`, where JupyterLab starts a kernel."""
    here = Path.cwd()
    return here.parent if here.name == "notebooks" else here


def resolve(name: str | Path) -> Path:
    """A path as a user typed it, which means the same in JupyterLab and on the command line."""
    return project_root() / Path(name).expanduser()


def shipped_notebooks() -> Path:
    """The notebooks inside an installed wheel, or beside the package in a checkout."""
    inside = _PACKAGE / "notebooks"
    return inside if inside.is_dir() else _PACKAGE.parent / "notebooks"


def notebooks_to_run() -> Path:
    """The project's own notebooks if `heurlib init` made them, and the shipped ones otherwise."""
    copies = project_root() / "notebooks"
    return copies if (copies / PROJECT_MARKER).exists() else shipped_notebooks()


def download_cache() -> Path:
    """`data/` in a checkout, and the user's cache folder for an installed package."""
    checkout = _PACKAGE.parent
    if (checkout / "pyproject.toml").exists() and (checkout / "data").is_dir():
        return checkout / "data"
    import pooch  # `heurlib check` runs in a checkout without it

    return Path(pooch.os_cache("heurlib"))


def offline() -> bool:
    """Whether `HEURLIB_OFFLINE` says that all data and models must come from this machine."""
    return os.environ.get("HEURLIB_OFFLINE", "").strip().lower() not in ("", "0", "false", "no")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stem(path: str | Path) -> str:
    """A file's name without its endings: `batch` for `batch.csv`, and for `batch.csv.gz`."""
    path = Path(path)
    return Path(path.stem).stem if path.suffix.lower() in (".gz", ".zip") else path.stem


def run_folder(study: str, profile: str, out: str = "") -> Path:
    """`out` if it is given, and `reports/<study>-<profile>` otherwise."""
    return resolve(out or f"reports/{stem(study)}-{profile}")
