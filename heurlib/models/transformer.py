"""The transformer of a profile: from tables of examples to which of them it solves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import pandas as pd

from heurlib.models import hardware, settings, views
from heurlib.models.cache import Job
from heurlib.models.checkpoints import Checkpoint, check_profile
from heurlib.models.finetune import FineTune
from heurlib.models.head import HeadFit
from heurlib.models.item import Item
from heurlib.models.reading import Reading
from heurlib.models.runner import Runner

Key = TypeVar("Key")
Items = tuple[Item, ...]


class Task(NamedTuple):
    """Train under a view, then test under it. With no training rows, the model is as pretrained."""

    view: str
    train: pd.DataFrame
    test: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Transformer:
    """Under `gpu` the whole model is fine-tuned; under `cpu`, a head on a frozen one."""

    profile: str
    runner: Runner
    seed: int = 0
    model: str = ""
    device: str = "cuda"
    epochs: int = settings.PAPERS_EPOCHS
    batch_size: int = settings.PAPERS_BATCH_SIZE
    learning_rate: float = settings.PAPERS_LEARNING_RATE
    max_tokens: int = settings.PAPERS_MAX_TOKENS
    precision: str = "auto"

    @property
    def name(self) -> str:
        """The model's name on the hub, or its folder."""
        return self.model or settings.PROFILES[self.profile]["model"]

    @property
    def is_papers(self) -> bool:
        """Whether the model and every setting that the paper fixes are the paper's."""
        papers = Transformer(profile="gpu", runner=self.runner)
        fixed = ("profile", "name", "epochs", "batch_size", "learning_rate", "max_tokens")
        return all(getattr(self, name) == getattr(papers, name) for name in fixed)

    @property
    def description(self) -> str:
        """The model and its training in a few words, for captions."""
        if self.profile == "cpu":
            return f"{self.name}, frozen, with a trained linear head"
        return (
            f"{self.name}, fine-tuned for {self.epochs} epochs at batch size {self.batch_size} "
            f"and learning rate {self.learning_rate:g}"
        )

    def _fine_tunes(self, sets: Sequence[tuple[Items, tuple[int, ...], Items]]) -> list[Job]:
        if self.device == "cuda" and self.runner.scheduler in ("", "gpus"):
            hardware.visible_gpus()  # before the download, not after it
        checkpoint = Checkpoint.find(self.name)
        training = (self.device, self.epochs, self.batch_size, self.learning_rate, self.max_tokens)
        return [
            FineTune(checkpoint, train, answers, test, *training, self.seed)
            for train, answers, test in sets
        ]

    def _head_fits(self, sets: Sequence[tuple[Items, tuple[int, ...], Items]]) -> list[Job]:
        checkpoint = Checkpoint.find(self.name)
        precision = hardware.cpu_precision() if self.precision == "auto" else self.precision
        distinct = list(dict.fromkeys(item for train, _, test in sets for item in train + test))
        # Mixing long and short items makes the pace so far a good guide to the time left.
        distinct.sort(key=hash)
        jobs = [Reading(checkpoint, precision, self.max_tokens, item) for item in distinct]
        readings = self.runner.run(jobs, "reading the examples", small=True)
        features = {item: read["features"] for item, read in zip(distinct, readings, strict=True)}
        return [
            HeadFit(
                tuple(features[item] for item in train),
                answers,
                tuple(features[item] for item in test),
            )
            for train, answers, test in sets
        ]

    def solve(self, tasks: Mapping[Key, Task]) -> dict[Key, pd.Series]:
        """For each task, whether the model got each test example right, by `example_id`."""
        check_profile(self.profile)
        tests = [views.items(task.test, task.view, self.seed) for task in tasks.values()]
        sets = [
            (*views.items(task.train, task.view, self.seed), items)
            for task, (items, _) in zip(tasks.values(), tests, strict=True)
        ]
        jobs = self._fine_tunes(sets) if self.profile == "gpu" else self._head_fits(sets)
        results = self.runner.run(jobs, "fits")
        return {
            key: pd.Series(
                result["chosen"] == answers, pd.Index(task.test.example_id), name="correct"
            )
            for (key, task), (_, answers), result in zip(tasks.items(), tests, results, strict=True)
        }
