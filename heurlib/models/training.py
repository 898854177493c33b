"""The steps of one fit. None reads a value from the device, so the host never waits for it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch.nn.functional import cross_entropy

from heurlib.models import hardware
from heurlib.models.on_device import Batch, Questions
from heurlib.models.replay import Replayer

Result = TypeVar("Result")
# For each epoch, its batches. A batch lists questions by their number.
Plan = Sequence[Sequence[list[int]]]


class Splitter:
    """Works through a batch in parts, which are halved whenever one does not fit in memory."""

    def __init__(self, model: torch.nn.Module, size: int) -> None:
        self._model, self._size = model, size

    def map(self, work: Callable[[list[int]], Result], batch: list[int]) -> list[Result]:
        while True:
            size = min(self._size, len(batch))
            try:
                return [work(batch[start : start + size]) for start in range(0, len(batch), size)]
            except RuntimeError as error:
                if size == 1 or not hardware.is_out_of_memory(error):
                    raise
            # The batch starts again, so what its earlier parts added to the gradient must go.
            self._model.zero_grad()
            self._size = (size + 1) // 2


class Training:
    """The paper's optimiser: AdamW without decay, a linear schedule, and clipping at 1."""

    def __init__(
        self,
        model: torch.nn.Module,
        scores: Callable[[Batch], Sequence[torch.Tensor]],
        questions: Questions,
        plan: Plan,
    ) -> None:
        self._scores, self._questions, self._plan = scores, questions, plan
        self._weights = list(model.train().parameters())
        device = self._weights[0].device
        # Both are tensors, because a recorded step would keep a plain number for ever.
        self._rate, self._loss = torch.zeros((), device=device), torch.zeros((), device=device)
        self._optimiser = torch.optim.AdamW(
            self._weights, self._rate, weight_decay=0, fused=True, capturable=device.type == "cuda"
        )
        self._splitter = Splitter(model, max(map(len, plan[0])))

    def _add_gradient(self, part: Batch, batch_size: int) -> torch.Tensor:
        """The part's summed cross-entropy. Its gradient is that of the whole batch's mean."""
        pairs = zip(self._scores(part), part.answers, strict=True)
        loss = torch.stack([cross_entropy(scores, answer) for scores, answer in pairs]).sum()
        (loss / batch_size).backward()  # type: ignore[no-untyped-call]
        return loss.detach()

    def _update(self, losses: list[torch.Tensor]) -> None:
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
        self._optimiser.step()
        self._optimiser.zero_grad()
        self._loss += sum(losses)

    def _plain_step(self, chosen: list[int]) -> None:
        def add_gradient(part: list[int]) -> torch.Tensor:
            return self._add_gradient(self._questions.batch(part), len(chosen))

        self._update(self._splitter.map(add_gradient, chosen))

    def _replayed_step(self) -> Callable[[list[int]], None]:
        """The same step for batches of one question, which cannot be split."""
        questions = self._questions
        of_each_shape = {questions.shape(chosen): chosen for chosen in self._plan[0]}
        replay = Replayer(
            lambda batch: self._update([self._add_gradient(batch, 1)]),
            map(questions.batch, of_each_shape.values()),
        )
        return lambda chosen: replay(questions.batch(chosen))

    def run(self, learning_rate: float, *, replay: bool) -> torch.Tensor:
        """Each epoch's summed loss."""
        step = self._replayed_step() if replay else self._plain_step
        steps, done, losses = sum(map(len, self._plan)), 0, []
        try:
            for epoch in self._plan:
                self._loss.zero_()
                for chosen in epoch:
                    self._rate.fill_(learning_rate * (1 - done / steps))
                    step(chosen)
                    done += 1
                losses.append(self._loss.clone())
            return torch.stack(losses).cpu()
        finally:
            # This worker's next fit must find no gradient, and must have the memory back.
            self._optimiser.zero_grad()
            self._optimiser.state.clear()
