"""Word vectors for the overlap model: from a file, by download, or trained on the passages."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

import numpy as np
import pandas as pd

from heurlib import places
from heurlib.data import word_vectors
from heurlib.data.word_vectors import Vectors
from heurlib.errors import HeurlibError, require
from heurlib.models.cache import Arrays
from heurlib.models.lexical import words
from heurlib.models.runner import Runner

# Only one thread gives the same vectors twice, and with one thread fastText leaves most of its
# matrix uninitialised. So it trains in a fresh process, on a matrix large enough to come straight
# from the system as zeros, and with glibc told to zero all other memory too.
_TRAIN = (
    "import sys, fasttext; fasttext.train_unsupervised(sys.argv[1], dim=100, epoch=10, minCount=2, "
    "bucket=200_000, thread=1, verbose=0).save_model(sys.argv[2])"
)


def _from_binary(path: Path, vocabulary: Iterable[str]) -> Vectors:
    """A `.bin` model builds a vector for any word from its character n-grams."""
    require("fasttext")
    import fasttext

    try:
        model = fasttext.load_model(str(path))
    except ValueError as error:
        raise HeurlibError(f"{path} is not a fastText .bin model: {error}") from error
    return {word: model.get_word_vector(word) for word in vocabulary}


@dataclass(frozen=True)
class TrainVectors:
    """Gives `vectors`, a row per word. The seed sets the order of the passages."""

    packages: ClassVar[tuple[str, ...]] = ("fasttext",)
    passages: tuple[str, ...]
    vocabulary: tuple[str, ...]
    seed: int

    def run(self) -> Arrays:
        order = np.random.default_rng(self.seed).permutation(len(self.passages))
        with TemporaryDirectory() as folder:
            text, model = Path(folder, "passages.txt"), Path(folder, "model.bin")
            text.write_text(
                "".join(" ".join(words(self.passages[at])) + "\n" for at in order), "utf-8"
            )
            done = subprocess.run(
                [sys.executable, "-c", _TRAIN, text, model],
                env=os.environ | {"MALLOC_PERTURB_": "255"},
                capture_output=True,
                text=True,
            )
            if done.returncode:
                cause = done.stderr.strip().rpartition("\n")[2] or "it was killed"
                raise HeurlibError(f"fastText could not train ({cause}). Name a vectors file.")
            return {"vectors": np.stack(list(_from_binary(model, self.vocabulary).values()))}


def for_words(
    source: str, vocabulary: set[str], passages: Sequence[str], runner: Runner, seed: int
) -> Vectors:
    """Unit vectors. `source` is a file, `crawl`, or `train` to train them on the passages."""
    if source == "train":
        require("fasttext")
        job = TrainVectors(tuple(passages), tuple(sorted(vocabulary)), seed)
        by_word = dict(
            zip(job.vocabulary, runner.run([job], "word vectors")[0]["vectors"], strict=True)
        )
    elif source == "crawl":
        by_word = word_vectors.read(word_vectors.crawl_file(), vocabulary)
    else:
        path = places.resolve(source)
        if not path.is_file():
            raise HeurlibError(
                f"There is no file {path}. Set vectors to a file, none, train or crawl."
            )
        by_word = (_from_binary if path.suffix.lower() == ".bin" else word_vectors.read)(
            path, vocabulary
        )
    unit = {
        word: vector / size for word, vector in by_word.items() if (size := np.linalg.norm(vector))
    }
    if not unit:
        raise HeurlibError(f"{source} has a vector for no word of the study. Is it a .vec file?")
    return unit


def load_word_vectors(
    source: str, tables: Iterable[pd.DataFrame], runner: Runner, seed: int
) -> Vectors:
    """Unit vectors by word, for the words of these tables of examples.

    `source` is a file, `crawl`, `train` to train them on the passages, or `none` for no vectors.
    """
    if source == "none":
        return {}
    rows = pd.concat(tables)
    passages = rows.reindex(columns=["passage"]).passage.dropna().unique().tolist()
    texts = [*passages, *rows.question, *rows.options.explode()]
    return for_words(
        source, {word for text in texts for word in words(text)}, passages, runner, seed
    )
