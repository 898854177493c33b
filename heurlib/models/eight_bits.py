"""Linear layers in eight-bit integers, for processors that have no fast bfloat16."""

import math
import warnings

import torch
from scipy.linalg import hadamard

_MIXED_TOGETHER = 32


def _quantised(linear: torch.nn.Linear) -> torch.nn.Module:
    """The only use of torch's quantisation API, which is deprecated with no successor in torch."""
    with warnings.catch_warnings(action="ignore"):
        from torch.ao.nn.quantized.dynamic import Linear
        from torch.ao.quantization import per_channel_dynamic_qconfig

        linear.qconfig = per_channel_dynamic_qconfig  # type: ignore[assignment]
        layer: torch.nn.Module = Linear.from_float(linear)  # type: ignore[no-untyped-call]
    return layer


def available() -> bool:
    """Whether this torch still has that API, and an engine for it on this processor."""
    try:
        _quantised(torch.nn.Linear(1, 1))(torch.ones(1, 1))
    except (ImportError, AttributeError, RuntimeError):
        return False
    return True


class EightBits(torch.nn.Module):
    """A stand-in for a `Linear` layer without bias.

    T5's activations have outliers, beside which all else would round to zero. So a rotation
    spreads each over its neighbours, the weights turn with them, and each token has its own scale.
    """

    # Transformers asks a layer for its weight, to learn which type its input should have.
    weight = None

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        size = math.gcd(linear.in_features, _MIXED_TOGETHER)
        self._rotation = torch.tensor(hadamard(size) / math.sqrt(size), dtype=torch.float32)
        turned = torch.nn.Linear(linear.in_features, linear.out_features, bias=False, device="meta")
        turned.weight = torch.nn.Parameter(self._turn(linear.weight.detach()))
        self._integers = _quantised(turned)

    def _turn(self, rows: torch.Tensor) -> torch.Tensor:
        return (rows.reshape(-1, len(self._rotation)) @ self._rotation).view(rows.shape)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        turned = self._turn(inputs)
        length = torch.linalg.vector_norm(turned, dim=-1, keepdim=True).clamp_min_(1e-20)
        outputs: torch.Tensor = self._integers(turned.div_(length))
        return outputs.mul_(length)
