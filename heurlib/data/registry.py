"""Published files: read from `HEURLIB_DATA` or downloaded, and always checked by SHA-256."""

import csv
import os
import sys
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from heurlib import places
from heurlib.errors import DataUnavailableError

FIRST_PAPERS_SET = "cascading_biases"
_REMEDY = (
    "With a network, and with HEURLIB_DATA and HEURLIB_OFFLINE unset, `heurlib fetch` downloads "
    "the data. Or set HEURLIB_DATA to a folder that holds the files listed in {listing}."
)


@dataclass(frozen=True)
class Source:
    """A published file: its path in the data folder, its hash if one is known, and its URL."""

    file: str
    sha256: str | None
    url: str


_REPACKED = [
    Source(
        "wikispeedia/links.tsv",
        "fc2352342a87b993c077e34233e4ca0a980968ba4587c491f24e1f11e823a24d",
        "",
    ),
    Source(
        "wikispeedia/plaintext_articles.tar.bz2",
        "2b3c5eff6da4e7a20c07eb7c0b3a395ea2f07fa29d9c0c9ab1cd601f8c5e614f",
        "",
    ),
]


def sources() -> dict[str, Source]:
    """Every pinned file, by its path inside the data folder."""
    rows = csv.DictReader((files(__package__) / "sources.csv").read_text("utf-8").splitlines())
    return {row["file"]: Source(**row) for row in rows}


def _unavailable(cause: str) -> DataUnavailableError:
    remedy = _REMEDY.format(listing=files(__package__) / "sources.csv")
    return DataUnavailableError(f"{cause}. {remedy}")


def data_folder() -> Path:
    named = os.environ.get("HEURLIB_DATA")
    return places.resolve(named) if named else places.download_cache()


def local_path(source: Source) -> Path:
    """Where the file is, or will be once it is downloaded."""
    return data_folder() / source.file


def will_download() -> bool:
    return not (os.environ.get("HEURLIB_DATA") or places.offline())


def locate(source: Source) -> Path:
    """A verified local copy. `HEURLIB_DATA` is only ever read."""
    path = local_path(source)
    if will_download():
        from heurlib.data.downloads import download  # `heurlib check` runs without its packages

        try:
            download(source.url, source.sha256, path)
        except DataUnavailableError as error:
            raise _unavailable(str(error)) from error
    elif not path.is_file():
        folder = os.environ.get("HEURLIB_DATA")
        raise _unavailable(
            f"HEURLIB_DATA is {folder}, which has no {source.file}"
            if folder
            else f"HEURLIB_OFFLINE is set, and {source.file} has not been downloaded"
        )
    elif source.sha256 and places.sha256(path) != source.sha256:
        raise _unavailable(f"{path} is not the published file: its SHA-256 differs")
    return path


def data_sets() -> list[str]:
    """The names of the published sets, which are also their folders."""
    return list(dict.fromkeys(file.split("/")[0] for file in sources()))


def fetch_set(name: str) -> list[Path]:
    """Every file of a published set, or one file. Wikispeedia may be there repacked."""
    if name == "wikispeedia" and local_path(_REPACKED[0]).exists():
        return [locate(source) for source in _REPACKED]
    return [fetch(file) for file in sources() if name in (file, file.split("/")[0])]


def is_available(name: str) -> bool:
    """Whether a published set, or a file, can be had. If not, standard error says why."""
    try:
        fetch_set(name)
    except DataUnavailableError as error:
        print(f"  {error}", file=sys.stderr, flush=True)
        return False
    return True


def wikispeedia_files() -> list[Path]:
    """The paths of Wikispeedia's links and of its texts. They are downloaded if need be."""
    return fetch_set("wikispeedia")


def fetch(file: str) -> Path:
    """A verified local copy of one of the files in sources.csv."""
    return locate(sources()[file])
