"""The part of the `cpu` model that is trained: a linear scorer on a frozen model's readings."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from heurlib.models.cache import Arrays
from heurlib.stats import Floats

Features = NDArray[np.float32]

# A row of features is the letter's logit, then this many token matches, then an encoder state.
MATCH_COLUMNS = 12


def _choice_loss(
    scores: Floats, starts: NDArray[np.int64], right: NDArray[np.int64]
) -> tuple[float, Floats]:
    """Cross-entropy over each question's options, and its gradient by the scores."""
    totals = np.logaddexp.reduceat(scores, starts)
    slope = np.exp(scores - np.repeat(totals, np.diff(starts, append=len(scores))))
    slope[right] -= 1
    return float(totals.sum() - scores[right].sum()), slope


@dataclass(frozen=True)
class HeadFit:
    """A conditional logit that starts from, and is pulled towards, the frozen model's own answer.

    The problem is convex, so there is no seed and no learning rate.
    """

    packages: ClassVar[tuple[str, ...]] = ("numpy", "scipy")
    train: tuple[Features, ...]
    answers: tuple[int, ...]
    test: tuple[Features, ...]
    # Chosen on the baseline questions, never on the study's: see benchmarks/head_design.py.
    match_penalty: float = 3.0
    state_penalty: float = 1000.0

    def _weights(self) -> Floats:
        rows = np.concatenate([options - options.mean(0) for options in self.train], dtype=float)
        # The letter's logit is not standardised, and its weight is only lightly penalised.
        scale = np.append(1.0, rows[:, 1:].std(0) + 1e-9)
        pull = np.full(len(scale), self.state_penalty)
        pull[0], pull[1 : 1 + MATCH_COLUMNS] = 1.0, self.match_penalty
        rows /= scale
        sizes = np.array([len(options) for options in self.train])
        starts = np.cumsum(sizes) - sizes
        untrained = np.eye(1, len(scale))[0]

        def objective(weights: Floats) -> tuple[float, Floats]:
            loss, slope = _choice_loss(rows @ weights, starts, starts + self.answers)
            shift = weights - untrained
            return loss + pull @ shift**2 / 2, slope @ rows + pull * shift

        return np.asarray(minimize(objective, untrained, jac=True, method="L-BFGS-B").x / scale)

    def run(self) -> Arrays:
        weights = self._weights() if self.train else np.eye(1, self.test[0].shape[1])[0]
        return {"chosen": np.array([np.argmax(options @ weights) for options in self.test])}
