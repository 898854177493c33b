"""What this machine's processors can do."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from heurlib.errors import HeurlibError

# Older builds of torch refuse deterministic products on a card without this, and read it only once.
os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")


def visible_gpus() -> list[str]:
    """The values of `CUDA_VISIBLE_DEVICES` that give each usable GPU on its own."""
    import torch

    count = torch.cuda.device_count()
    if count == 0:
        raise HeurlibError(
            "No CUDA GPU is visible to torch; `heurlib check` says why. Use --profile cpu, or send "
            "the fits to a machine that has one with -p scheduler tcp://HOST:8786."
        )
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return allowed.split(",")[:count] if allowed else [str(number) for number in range(count)]


def best_device() -> str:
    """`cuda` if torch can really compute on a card here, and `cpu` otherwise."""
    import torch

    try:
        works = torch.cuda.is_available() and torch.ones(1, device="cuda").sum().item() == 1
    except RuntimeError:  # the card is full, or this build of torch has no code for it
        works = False
    return "cuda" if works else "cpu"


def trains_in_bfloat16(device: str) -> bool:
    """Only on cards that have it in hardware: emulated, it is slower than float32."""
    import torch

    return device == "cuda" and bool(torch.cuda.is_bf16_supported(including_emulation=False))


def cpu_precision() -> str:
    """The fastest arithmetic for a frozen model here."""
    import torch

    from heurlib.models import eight_bits

    if hasattr(torch.cpu, "get_capabilities"):
        features = torch.cpu.get_capabilities()
        has_bfloat16 = features.get("avx512_bf16") or features.get("amx_bf16")
    else:  # an older torch has only this private way to ask
        has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    if has_bfloat16:
        return "bfloat16"
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return "int8" if on_x86 and eight_bits.available() else "float32"


def is_out_of_memory(error: BaseException) -> bool:
    # torch raises a plain RuntimeError when main memory runs out, or cuBLAS gets none.
    phrases = ("out of memory", "can't allocate memory", "not enough memory", "ALLOC_FAILED")
    said = isinstance(error, RuntimeError) and any(phrase in str(error) for phrase in phrases)
    return said or isinstance(error, MemoryError)


@contextmanager
def if_out_of_memory(message: str) -> Iterator[None]:
    """Turn any of the ways to run out of memory into a `HeurlibError` with this message."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise HeurlibError(message) from error
        raise
