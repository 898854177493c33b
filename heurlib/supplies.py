"""The models and word vectors that a run needs, and `heurlib fetch`, which gets them beforehand."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from heurlib import places
from heurlib.data import registry, word_vectors
from heurlib.errors import HeurlibError
from heurlib.gpu import preflight
from heurlib.gpu.preflight import GB
from heurlib.models import settings
from heurlib.models.checkpoints import Checkpoint, check_profile, require

# The notebook parameters that name something to download. An empty one means the profile's.
PARAMETERS = ["model", "tagger", "encoder", "vectors"]

_MODEL_BYTES = {
    settings.DEFAULT_MODEL["gpu"]: 1.5 * GB,
    settings.DEFAULT_MODEL["cpu"]: 1.0 * GB,
    settings.DEFAULT_TAGGER["gpu"]: 0.5 * GB,
    settings.DEFAULT_ENCODER["gpu"]: 0.5 * GB,
}
_CRAWL_BYTES, _RUN_BYTES = 1.6 * GB, 0.2 * GB


def _models(parameters: Mapping[str, Any]) -> dict[str, str]:
    """Each model that notebooks with these parameters load, and the class that loads it."""
    profile = parameters["profile"]
    kind = "Seq2SeqLM" if profile == "cpu" else "MultipleChoice"
    roles = {
        "tagger": (settings.DEFAULT_TAGGER, "AutoModelForTokenClassification"),
        "encoder": (settings.DEFAULT_ENCODER, "AutoModel"),
    }
    if profile != "quick":
        roles["model"] = (settings.DEFAULT_MODEL, f"AutoModelFor{kind}")
    chosen = {
        parameters[role] or defaults[profile]: auto_class
        for role, (defaults, auto_class) in roles.items()
        if role in parameters
    }
    return {name: kind for name, kind in chosen.items() if name not in ("rule", "none")}


def _vectors(parameters: Mapping[str, Any]) -> str:
    return str(parameters.get("vectors", "none") or settings.DEFAULT_SOURCE[parameters["profile"]])


def _model_writes(name: str) -> list[tuple[Path, float]]:
    from huggingface_hub import constants, try_to_load_from_cache

    files = ("model.safetensors", "pytorch_model.bin")
    cached = any(isinstance(try_to_load_from_cache(name, file), str) for file in files)
    return [] if cached else [(Path(constants.HF_HUB_CACHE), _MODEL_BYTES[name])]


def writes(parameters: Mapping[str, Any], run_folder: Path | None) -> list[tuple[Path, float]]:
    """The folders that will grow, and by how many bytes. Only the profiles' models have a size."""
    found = [(run_folder, _RUN_BYTES)] if run_folder else []
    # Workers behind an address download the models for themselves.
    if not places.offline() and parameters.get("scheduler", "") in ("", "gpus"):
        for name in _models(parameters).keys() & _MODEL_BYTES.keys():
            found += _model_writes(name)
    crawl = registry.local_path(word_vectors.CRAWL)
    if _vectors(parameters) == "crawl" and registry.will_download() and not crawl.exists():
        found.append((crawl.parent, _CRAWL_BYTES))
    return found


def confirm(parameters: Mapping[str, Any]) -> None:
    """Fail now, and not some notebooks later, if a model or the word vectors cannot be had."""
    for name, auto_class in _models(parameters).items():
        checkpoint = Checkpoint.find(name)
        if places.offline() and not checkpoint.local:
            checkpoint.load(auto_class)  # an interrupted fetch leaves a model without its weights
    if _vectors(parameters) == "crawl":
        word_vectors.crawl_file()
    elif _vectors(parameters) == "train":
        require("fasttext")


def _load(name: str, auto_class: str) -> None:
    """Loading a model downloads just the files that a run reads, and shows that they work."""
    Checkpoint.find(name).load(auto_class)


def fetch(profile: str, given: Mapping[str, str]) -> None:
    """Get all data and models of a profile. One failure does not keep the others from coming."""
    check_profile(profile)
    parameters = dict.fromkeys(PARAMETERS, "") | dict(given) | {"profile": profile}
    preflight.check(parameters, writes(parameters, None))
    wanted: dict[str, Callable[[], object]] = {
        name: partial(registry.fetch_set, name) for name in registry.data_sets()
    }
    wanted |= {name: partial(_load, name, kind) for name, kind in _models(parameters).items()}
    if _vectors(parameters) == "crawl":
        wanted["crawl vectors"] = word_vectors.crawl_file
    failures = []
    for number, (name, get) in enumerate(wanted.items(), 1):
        print(f"[{number}/{len(wanted)}] {name}", flush=True)
        try:
            get()
        except HeurlibError as error:
            failures.append(f"\n- {name}: {error}")
    if failures:
        raise HeurlibError(f"{len(failures)} of {len(wanted)} could not be had.{''.join(failures)}")
    print(f"The data is in {registry.data_folder()}.")
    print(f"All is here for the {profile} profile. With HEURLIB_OFFLINE=1, a run requests nothing.")
