"""Word vectors from fastText's text format, plain or zipped. Only the words asked for are kept."""

import zipfile
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from heurlib.data.registry import Source, local_path, locate
from heurlib.errors import DataUnavailableError, HeurlibError

Vectors = dict[str, NDArray[np.float32]]

# No SHA-256 is published for this archive. Its own CRC shows a damaged copy when it is read.
CRAWL = Source(
    "fasttext/crawl-300d-2M.vec.zip",
    None,
    "https://dl.fbaipublicfiles.com/fasttext/vectors-english/crawl-300d-2M.vec.zip",
)


def _parse(lines: Iterable[str], words: Collection[str], path: Path) -> Vectors:
    vectors: Vectors = {}
    promised = size = rows = 0
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        word, *rest = line.split(maxsplit=1)
        values = "".join(rest)
        if rows == size == 0 and word.isdecimal() and values.strip().isdecimal():
            promised, size = int(word), int(values)
            continue
        rows += 1
        if word not in words or word in vectors:
            continue
        try:
            vector = np.array(values.split(), dtype=np.float32)
        except ValueError:
            vector = np.array([], dtype=np.float32)
        size = size or len(vector)
        if len(vector) != size or not size or not np.isfinite(vector).all():
            raise HeurlibError(
                f"{path}, line {number}: expected a word and {size or 'its'} numbers, separated by "
                "spaces and with decimal points."
            )
        vectors[word] = vector
    if rows < promised:
        raise HeurlibError(f"{path} ends after {rows:,} of its {promised:,} words. Get it again.")
    return vectors


def read(path: Path, words: Collection[str]) -> Vectors:
    """Stream a `.vec` file, or a `.zip` that holds one."""
    try:
        if path.suffix.lower() != ".zip":
            with path.open(encoding="utf-8-sig") as lines:
                return _parse(lines, words, path)
        with zipfile.ZipFile(path) as archive:
            inside = [f for f in zipfile.Path(archive).iterdir() if f.suffix.lower() == ".vec"]
            if len(inside) != 1:
                raise HeurlibError(f"{path} must hold one .vec file, and holds {len(inside)}.")
            with inside[0].open(encoding="utf-8-sig") as lines:
                return _parse(lines, words, path)
    except (OSError, UnicodeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise HeurlibError(f"{path} cannot be read as word vectors in UTF-8: {error}.") from error


def crawl_file() -> Path:
    """The published Common Crawl vectors, from `HEURLIB_DATA` or as a download of 1.5 GB."""
    try:
        return locate(CRAWL)
    except DataUnavailableError as error:
        raise DataUnavailableError(
            f"The crawl vectors are not on this machine as {local_path(CRAWL)}, and were not "
            f"downloaded from {CRAWL.url}. Get them with `heurlib fetch --profile gpu` "
            "(HEURLIB_DATA and HEURLIB_OFFLINE unset), pass a copy with -p vectors FILE, "
            "or use -p vectors train."
        ) from error
