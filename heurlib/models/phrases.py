"""Embeddings of short phrases, from word vectors or from a sentence encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from heurlib.data.word_vectors import Vectors
from heurlib.models import hardware, vectors
from heurlib.models.cache import Arrays
from heurlib.models.checkpoints import Checkpoint
from heurlib.models.lexical import words
from heurlib.models.runner import Runner

_BATCH = 64


@dataclass(frozen=True)
class Encoding:
    """Gives `vectors`: for each phrase, the mean of its tokens' last hidden states."""

    packages: ClassVar[tuple[str, ...]] = ("torch", "transformers")
    checkpoint: Checkpoint
    phrases: tuple[str, ...]

    def run(self) -> Arrays:
        import torch

        tokenizer, model = self.checkpoint.load("AutoModel", dtype=torch.float32)
        device = hardware.best_device()
        model.to(device)
        means = []
        for start in range(0, len(self.phrases), _BATCH):
            batch = list(self.phrases[start : start + _BATCH])
            inputs = tokenizer(batch, padding=True, return_tensors="pt").to(device)
            with torch.inference_mode():
                states = model(**inputs).last_hidden_state
            mask = inputs["attention_mask"][..., None]
            means.append(((states * mask).sum(1) / mask.sum(1)).cpu().numpy())
        return {"vectors": np.concatenate(means)}


def embed_by_encoder(phrases: Sequence[str], name: str, runner: Runner) -> Vectors:
    """A vector for each phrase: the mean of its tokens' last hidden states in the model `name`."""
    job = Encoding(Checkpoint.find(name), tuple(sorted(phrases, key=lambda p: (len(p), p))))
    return dict(zip(job.phrases, runner.run([job], "encoding phrases")[0]["vectors"], strict=True))


def embed_by_word_vectors(
    phrases: Sequence[str], source: str, texts: Sequence[str], runner: Runner, seed: int
) -> Vectors:
    """The mean of a phrase's word vectors. If `source` is `train`, they are trained on `texts`."""
    known = vectors.for_words(source, {w for p in phrases for w in words(p)}, texts, runner, seed)
    parts = {phrase: [known[w] for w in words(phrase) if w in known] for phrase in phrases}
    return {phrase: np.mean(rows, axis=0) for phrase, rows in parts.items() if rows}
