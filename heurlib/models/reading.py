"""A frozen, instruction-tuned T5 reads an item once. Every later fit reuses that reading."""

from dataclasses import dataclass
from functools import lru_cache
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from heurlib.errors import HeurlibError
from heurlib.models.cache import Arrays
from heurlib.models.checkpoints import Checkpoint
from heurlib.models.head import Features
from heurlib.models.item import Item

if TYPE_CHECKING:
    from heurlib.models.frozen import FrozenT5


@lru_cache(maxsize=1)
def _model(checkpoint: Checkpoint, precision: str) -> "FrozenT5":
    from heurlib.models.frozen import FrozenT5

    return FrozenT5(checkpoint, precision)


@dataclass(frozen=True)
class Prompt:
    """Token ids, and where the parts lie in them. `options` include their letters; `texts` not."""

    ids: list[int]
    passage: slice
    question: slice
    options: list[slice]
    texts: list[slice]


def prompts(tokenizer: Any, item: Item, max_tokens: int) -> list[Prompt]:
    """One prompt, or several if there are more options than letters."""

    def tokens(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False))

    opening = tokens("Read the article and answer the question. Article:") if item.passage else []
    asked = tokens(f"Question: {item.question or 'Which of these is right?'} Options:")
    closing = [*tokens("Answer:"), tokenizer.eos_token_id]
    size = len(ascii_uppercase)
    listed = [
        (tokens(f"({ascii_uppercase[n % size]})"), tokens(text))
        for n, text in enumerate(item.options)
    ]
    groups = [listed[start : start + size] for start in range(0, len(listed), size)]
    longest = max(sum(len(letter + text) for letter, text in group) for group in groups)
    room = max_tokens - len(opening + asked + closing) - longest
    if room < 0:
        raise item.too_long(max_tokens)
    article = opening + tokens(item.passage)[:room]
    passage, question = slice(len(opening), len(article)), slice(len(article), len(article + asked))
    built = []
    for group in groups:
        ids, options, texts = article + asked, [], []
        for letter, text in group:
            start = len(ids)
            ids += letter + text
            options.append(slice(start, len(ids)))
            texts.append(slice(start + len(letter), len(ids)))
        built.append(Prompt(ids + closing, passage, question, options, texts))
    return built


def matches(vectors: Features, prompt: Prompt) -> Features:
    """How closely each option's tokens recur in the passage, and in the question.

    A token's match is its best cosine with a token there. A row has the mean, least and greatest
    match of one option: three numbers for the passage, and then three for the question.
    """
    # All of a prompt's vectors share a direction, which would make any two look alike.
    centred = vectors - vectors.mean(0)
    unit = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12)
    summary = np.zeros((len(prompt.texts), 2, 3), np.float32)
    for option, text in enumerate(prompt.texts):
        for part, context in enumerate([prompt.passage, prompt.question]):
            cosines = np.einsum("od,cd->oc", unit[text], unit[context])
            if cosines.size:
                best = cosines.max(axis=1)
                summary[option, part] = best.mean(), best.min(), best.max()
    return summary.reshape(len(summary), -1)


@dataclass(frozen=True)
class Reading:
    """Gives `features`, a row per option, in the order that `HeadFit` expects.

    They are the logit of the option's letter, its `matches` by word embeddings and by encoder
    states, and its mean encoder state. Items go through one at a time, so that a reading does not
    depend on its neighbours.
    """

    packages: ClassVar[tuple[str, ...]] = ("torch", "transformers")
    checkpoint: Checkpoint
    precision: str
    max_tokens: int
    item: Item

    def run(self) -> Arrays:
        model = _model(self.checkpoint, self.precision)
        letters = [model.tokenizer.encode(c, add_special_tokens=False)[-1] for c in ascii_uppercase]
        parts = []
        for prompt in prompts(model.tokenizer, self.item, self.max_tokens):
            logits, states = (values.numpy() for values in model.read(prompt.ids, letters))
            columns = [
                logits[: len(prompt.options), None],
                matches(model.embed(prompt.ids).numpy(), prompt),
                matches(states, prompt),
                np.stack([states[option].mean(0) for option in prompt.options]),
            ]
            parts.append(np.hstack(columns))
        features = np.concatenate(parts)
        if not np.isfinite(features).all():
            raise HeurlibError(f"{self.checkpoint.name} gives undefined scores. Try another model.")
        return {"features": features}
