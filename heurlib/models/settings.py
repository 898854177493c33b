"""The models of each profile, and the settings that the paper fixes."""

from typing import Final

_TAGGER = "dslim/bert-base-NER"
_ENCODER = "sentence-transformers/all-mpnet-base-v2"

DEFAULT_MODEL = {"cpu": "google/flan-t5-base", "gpu": "LIAMF-USP/roberta-large-finetuned-race"}
DEFAULT_TAGGER = {"quick": "rule", "cpu": _TAGGER, "gpu": _TAGGER}
DEFAULT_ENCODER = {"quick": "none", "cpu": _ENCODER, "gpu": _ENCODER}
DEFAULT_SOURCE = {"quick": "none", "cpu": "train", "gpu": "crawl"}

PAPERS_EPOCHS: Final = 4
PAPERS_BATCH_SIZE: Final = 1
# Every released script has this rate, though the paper's appendix C says 1e-4.
PAPERS_LEARNING_RATE: Final = 1e-5
PAPERS_MAX_TOKENS: Final = 512
