"""Pretrained models, pinned to one revision, and the optional packages that run them."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heurlib import places
from heurlib.errors import HeurlibError, require


def check_profile(profile: str) -> None:
    """Refuse a profile whose packages are not installed."""
    if profile != "quick":
        require("torch", "transformers")


def _folder_digest(folder: Path) -> str:
    files = sorted(path for path in folder.iterdir() if path.is_file())
    listing = "".join(f"{path.name} {places.sha256(path)}\n" for path in files)
    return hashlib.sha256(listing.encode()).hexdigest()


def _unreachable(name: str, error: Exception) -> HeurlibError:
    if places.offline() and not Path(name).is_dir():
        return HeurlibError(
            f"The model '{name}' is not on this machine, and HEURLIB_OFFLINE is set. Get it with "
            "`heurlib fetch` and the same --profile where there is a network, or give its folder."
        )
    cause = str(error).strip().splitlines()[0][:200]
    return HeurlibError(
        f"Cannot load the model '{name}'. Check the name and the network, or download the model "
        f"elsewhere and give its folder instead. The cause: {cause}"
    )


def _limit_requests() -> None:
    from huggingface_hub import constants

    # Transformers would otherwise ask the hub to convert a checkpoint in the older format.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    if places.offline():
        # The hub's own switch, since it makes requests even under `local_files_only`.
        constants.HF_HUB_OFFLINE = True


@dataclass(frozen=True)
class Checkpoint:
    """A hub name with its commit, or a local folder with the digest of its files."""

    name: str
    revision: str
    local: bool

    @classmethod
    def find(cls, name: str) -> "Checkpoint":
        """The present revision of a folder, or else of the hub's model of that name."""
        require("torch", "transformers")
        from huggingface_hub import hf_hub_download

        folder = places.resolve(name)
        if folder.is_dir():
            return cls(str(folder), _folder_digest(folder), local=True)
        _limit_requests()
        try:
            # The hub's cache keeps each file in a folder that is named after its commit.
            return cls(name, Path(hf_hub_download(name, "config.json")).parent.name, local=False)
        except Exception as error:  # the hub passes on the errors of its HTTP client too
            raise _unreachable(name, error) from error

    def load(self, auto_class: str, **options: Any) -> tuple[Any, Any]:
        """The tokenizer, and the model as one of the `Auto` classes of transformers."""
        import torch
        import transformers
        from huggingface_hub.utils.tqdm import enable_progress_bars

        folder = Path(self.name)
        if self.local and not (folder.is_dir() and _folder_digest(folder) == self.revision):
            raise HeurlibError(
                f"{folder} is missing or has changed. Each worker needs the same copy of a local "
                "model, at the same path."
            )
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        enable_progress_bars()  # those of downloads
        _limit_requests()
        revision = "main" if self.local else self.revision
        # A head that the checkpoint lacks is drawn at random, and must be alike on every worker.
        torch.manual_seed(0)
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.name, revision=revision)
            # Newer versions would otherwise fetch CUDA kernels from the hub, and run them.
            model = getattr(transformers, auto_class).from_pretrained(
                self.name, revision=revision, use_kernels=False, **options
            )
        except (OSError, ValueError) as error:
            raise _unreachable(self.name, error) from error
        return tokenizer, model.eval()
