"""A multiple-choice transformer that stays loaded from one fit to the next."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import TypeVar

import numpy as np
import torch

from heurlib.errors import HeurlibError
from heurlib.models import batches, hardware
from heurlib.models.checkpoints import Checkpoint
from heurlib.models.item import Item

Result = TypeVar("Result")
Question = list[batches.Encoded]


class _InFloat32(torch.nn.Module):
    """A layer that is exempt from bfloat16, whose two or three digits let close options tie."""

    def __init__(self, layer: torch.nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        with torch.autocast(inputs.device.type, enabled=False):
            return torch.as_tensor(self.layer(inputs.float()))


def _keep_head_exact(model: torch.nn.Module) -> None:
    """The head is every linear layer outside the numbered stack of transformer blocks."""
    for name, module in list(model.named_modules()):
        if isinstance(module, torch.nn.Linear) and not any(map(str.isdecimal, name.split("."))):
            model.set_submodule(name, _InFloat32(module))


@contextmanager
def _repeatable() -> Iterator[None]:
    """On CUDA, the gradient of fused attention is otherwise summed in a varying order."""
    # That mode would also fill each new tensor with NaN, which only costs time.
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("error")
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before)


class _Splitter:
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


class Scorer:
    """A model on its device, with a copy of the pretrained weights to start each fit from."""

    def __init__(self, checkpoint: Checkpoint, device: str, max_tokens: int) -> None:
        if device == "cuda":
            hardware.visible_gpus()
        # Transformers picks fused attention wherever the architecture has it.
        tokenizer, model = checkpoint.load("AutoModelForMultipleChoice", dtype=torch.float32)
        _keep_head_exact(model)
        # Copied before the move, so that it takes none of the card's memory.
        self._pretrained = {name: value.clone() for name, value in model.state_dict().items()}
        self.model, self._device = model.to(device), device
        self._bfloat16 = hardware.trains_in_bfloat16(device)
        self._tokenizer, limit = tokenizer, min(max_tokens, tokenizer.model_max_length)
        self._encode = cache(lambda item: batches.encode(tokenizer, item, limit))

    def _scores(self, questions: Sequence[Question]) -> Sequence[torch.Tensor]:
        """For each question, the float32 score of each of its options."""
        options = [option for question in questions for option in question]
        # Tensor cores work on multiples of eight.
        padded = self._tokenizer.pad(
            options, pad_to_multiple_of=8, return_attention_mask=True, return_tensors="pt"
        )
        # Every option goes in as a question with one choice, so that option counts may differ.
        inputs = {
            name: ids[:, None].to(self._device, non_blocking=True) for name, ids in padded.items()
        }
        with torch.autocast(self._device, torch.bfloat16, enabled=self._bfloat16):
            logits = self.model(**inputs).logits[:, 0]
        return list(logits.split([len(question) for question in questions]))

    def train(
        self,
        items: Sequence[Item],
        answers: Sequence[int],
        *,
        epochs: int,
        batch_size: int,
        learning_rate: float,
        seed: int,
    ) -> list[float]:
        """Start again from the pretrained weights, and return each epoch's mean loss.

        The optimiser is the paper's: AdamW without decay, a linear schedule, and clipping at 1.
        """
        self.model.load_state_dict(self._pretrained)
        if not items:
            return []
        torch.manual_seed(seed)
        rng, encoded = np.random.default_rng(seed), [self._encode(item) for item in items]
        plan = [batches.by_length(encoded, batch_size, rng) for _ in range(epochs)]
        weights = list(self.model.train().parameters())
        optimiser = torch.optim.AdamW(weights, learning_rate, weight_decay=0, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, sum(map(len, plan)))
        splitter = _Splitter(self.model, batch_size)

        def add_gradient(part: list[int], whole: int) -> torch.Tensor:
            """The part's summed cross-entropy. Its gradient is that of the batch's mean."""
            scores = self._scores([encoded[at] for at in part])
            each = [s.logsumexp(0) - s[answers[at]] for s, at in zip(scores, part, strict=True)]
            loss = torch.stack(each).sum()
            (loss / whole).backward()  # type: ignore[no-untyped-call]
            return loss.detach()

        # Summed on the device: reading a loss each step would make the GPU wait.
        losses = torch.zeros(epochs, device=self._device)
        try:
            with _repeatable():
                for epoch, its_batches in enumerate(plan):
                    for batch in its_batches:
                        parts = splitter.map(partial(add_gradient, whole=len(batch)), batch)
                        torch.nn.utils.clip_grad_norm_(weights, 1.0)
                        optimiser.step()
                        schedule.step()
                        optimiser.zero_grad()
                        losses[epoch] += sum(parts) / len(items)
        finally:
            # This worker's next fit must find no gradient, and must have the memory back.
            optimiser.zero_grad()
            optimiser.state.clear()
        if not losses.isfinite().all():
            raise HeurlibError("Training diverged: the loss is not finite. Lower learning_rate.")
        return [float(loss) for loss in losses]

    def score(self, items: Sequence[Item], batch_size: int) -> list[torch.Tensor]:
        """For each item, the score of each option. The highest is the model's answer."""
        encoded = [self._encode(item) for item in items]
        splitter = _Splitter(self.model.eval(), batch_size)
        scores: dict[int, torch.Tensor] = {}

        def score_part(part: list[int]) -> None:
            scores.update(zip(part, self._scores([encoded[at] for at in part]), strict=True))

        with torch.no_grad(), _repeatable():
            for batch in batches.by_length(encoded, batch_size):
                splitter.map(score_part, batch)
        return [scores[at].cpu() for at in range(len(items))]
