"""A T5 that reads a prompt and scores the first token of its reply, and does no more than that."""

from typing import Any

import torch

from heurlib.errors import HeurlibError
from heurlib.models import eight_bits
from heurlib.models.checkpoints import Checkpoint

# These layers stay in float32, because `_consult` and `read` use their weights directly.
_KEPT_EXACT = ("EncDecAttention.k", "EncDecAttention.v", "lm_head")


def _consult(attention: Any, query: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
    """Cross-attention for one token. It projects that token, and not each of the prompt's."""
    heads = (attention.n_heads, attention.key_value_proj_dim, -1)
    probes = attention.q(query).view(attention.n_heads, 1, -1) @ attention.k.weight.view(heads)
    gathered = (probes[:, 0] @ states.T).softmax(dim=-1) @ states
    values = attention.v.weight.view(heads) @ gathered[:, :, None]
    return torch.as_tensor(attention.o(values.view(1, -1)))


class FrozenT5:
    def __init__(self, checkpoint: Checkpoint, precision: str) -> None:
        if precision == "int8" and not eight_bits.available():
            raise HeurlibError(
                f"torch {torch.__version__} cannot compute in int8 here. Use -p precision auto, "
                "or install torch 2.13."
            )
        dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        self.tokenizer, self._model = checkpoint.load("AutoModelForSeq2SeqLM", dtype=dtype)
        if self._model.config.model_type != "t5":
            raise HeurlibError(
                f"The cpu profile needs a T5 model, such as google/flan-t5-base, and "
                f"'{checkpoint.name}' is {self._model.config.model_type}."
            )
        for name, module in list(self._model.named_modules()):
            # Torch's GELU is the same function, in one pass over memory where the library's takes
            # eight.
            if type(getattr(module, "act", None)).__name__ == "NewGELUActivation":
                module.act = torch.nn.GELU(approximate="tanh")
            linear = isinstance(module, torch.nn.Linear)
            if precision == "int8" and linear and not name.endswith(_KEPT_EXACT):
                self._model.set_submodule(name, eight_bits.EightBits(module))
        # All layers share this bias, and each would otherwise make its own contiguous copy.
        first = self._model.encoder.block[0].layer[0].SelfAttention
        bias = first.compute_bias
        first.compute_bias = lambda *args, **options: bias(*args, **options).contiguous()

    def _reply(self, states: torch.Tensor) -> torch.Tensor:
        decoder, config = self._model.decoder, self._model.config
        start = self._model.generation_config.decoder_start_token_id
        hidden = decoder.embed_tokens(torch.tensor([start]))
        for inward, cross, feed_forward in (block.layer for block in decoder.block):
            # With only one token, self-attention gives that token all the weight.
            hidden = hidden + inward.SelfAttention.o(
                inward.SelfAttention.v(inward.layer_norm(hidden))
            )
            hidden = hidden + _consult(cross.EncDecAttention, cross.layer_norm(hidden), states)
            hidden = feed_forward(hidden)
        scale = config.d_model**-0.5 if config.scale_decoder_outputs else 1
        return torch.as_tensor(scale * decoder.final_layer_norm(hidden)[0])

    def embed(self, ids: list[int]) -> torch.Tensor:
        """The word embedding of each of `ids`, which knows nothing of its context."""
        return torch.as_tensor(self._model.encoder.embed_tokens.weight.detach()[ids].float())

    def read(self, ids: list[int], replies: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        """The logit of each token in `replies`, and the encoder's state for each of `ids`."""
        with torch.inference_mode():
            states = self._model.encoder(torch.tensor([ids])).last_hidden_state[0]
            logits = self._model.lm_head.weight[replies].float() @ self._reply(states).float()
        return logits, states.float()
