"""The cpu profile's shortcuts through T5, against the library's own forward pass."""

import sys

import pytest
import torch
import transformers

from heurlib import HeurlibError
from heurlib.models import hardware
from heurlib.models.checkpoints import Checkpoint
from heurlib.models.eight_bits import EightBits
from heurlib.models.frozen import FrozenT5

SHAPE = {"vocab_size": 40, "d_model": 24, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 2}


def saved(config, folder, tiny):
    torch.manual_seed(0)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(tiny["t5"]).save_pretrained(folder)
    return Checkpoint.find(str(folder))


@pytest.mark.parametrize(
    "version", [{}, {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}]
)
def test_a_reading_equals_the_librarys(tiny, tmp_path, version):
    config = transformers.T5Config(**SHAPE, **version, decoder_start_token_id=1)
    checkpoint, ids, replies = saved(config, tmp_path, tiny), [5, 9, 30, 7, 7, 12, 2], [3, 17, 8]
    library = checkpoint.load("AutoModelForSeq2SeqLM")[1]
    expected = library(torch.tensor([ids]), decoder_input_ids=torch.tensor([[1]]))
    logits, states = FrozenT5(checkpoint, "float32").read(ids, replies)
    torch.testing.assert_close(logits, expected.logits[0, 0, replies])
    torch.testing.assert_close(states, expected.encoder_last_hidden_state[0])


def test_a_model_of_another_kind_is_refused(tiny, tmp_path):
    config = transformers.BartConfig(vocab_size=40, d_model=16, encoder_layers=1, decoder_layers=1)
    with pytest.raises(HeurlibError, match=r"needs a T5 model.*is bart"):
        FrozenT5(saved(config, tmp_path, tiny), "float32")


def test_eight_bits_keep_each_token_beside_a_huge_one_and_a_loud_channel():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(96, 200, bias=False), torch.randn(6, 96)
    inputs[:, 3] *= 30
    inputs[0] *= 1e4
    inputs[5] = 0
    with torch.inference_mode():
        exact, rounded = linear(inputs), EightBits(linear)(inputs)
    assert ((rounded - exact).norm(dim=1) <= 0.03 * exact.norm(dim=1) + 1e-12).all()


def test_a_torch_without_its_quantisation_api_reads_in_float32(tiny, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict, raising=False)
    monkeypatch.setattr(hardware.platform, "machine", lambda: "x86_64")
    assert hardware.cpu_precision() == "int8"
    monkeypatch.setitem(sys.modules, "torch.ao.quantization", None)
    assert hardware.cpu_precision() == "float32"
    with pytest.raises(HeurlibError, match="precision auto"):
        FrozenT5(Checkpoint.find(tiny["t5"]), "int8")
