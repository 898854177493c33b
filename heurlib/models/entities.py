"""Named entities per passage, for table 3."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from heurlib.heuristics.text import capitalised_runs
from heurlib.models import hardware
from heurlib.models.cache import Arrays
from heurlib.models.checkpoints import Checkpoint
from heurlib.models.runner import Runner


@lru_cache(maxsize=1)
def _tagger(checkpoint: Checkpoint) -> Any:
    from transformers import pipeline

    tokenizer, model = checkpoint.load("AutoModelForTokenClassification")
    # With a stride, a long passage is tagged in overlapping windows and not cut short.
    options = {"aggregation_strategy": "first", "stride": tokenizer.model_max_length // 8}
    device = hardware.best_device()
    return pipeline("token-classification", model, tokenizer=tokenizer, device=device, **options)


@dataclass(frozen=True)
class Tagging:
    packages: ClassVar[tuple[str, ...]] = ("torch", "transformers")
    checkpoint: Checkpoint
    passage: str

    def run(self) -> Arrays:
        mentions = _tagger(self.checkpoint)(self.passage) if self.passage.strip() else []
        return {"entities": np.array(len(mentions))}


def count_entities(passages: pd.Series, tagger: str, runner: Runner) -> pd.Series:
    """The number of named entities in each distinct passage, indexed by the passage.

    `tagger` is `rule` (runs of capitalised words), a model's name on the hub, or its folder.
    """
    distinct = passages.dropna().unique().tolist()
    if tagger == "rule":
        return pd.Series(map(capitalised_runs, distinct), index=distinct)
    checkpoint = Checkpoint.find(tagger)
    results = runner.run([Tagging(checkpoint, passage) for passage in distinct], "tagging entities")
    return pd.Series([int(result["entities"]) for result in results], index=distinct)
