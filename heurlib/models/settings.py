"""The models of each profile, and the settings that the paper fixes."""

_BESIDE_THE_MODEL = {
    "tagger": "dslim/bert-base-NER",
    "encoder": "sentence-transformers/all-mpnet-base-v2",
}
# What a profile uses where a notebook's parameter of the same name is empty.
PROFILES = {
    "quick": {"model": "none", "vectors": "none", "tagger": "rule", "encoder": "none"},
    "cpu": {"model": "google/flan-t5-base", "vectors": "train"} | _BESIDE_THE_MODEL,
    "gpu": {"model": "LIAMF-USP/roberta-large-finetuned-race", "vectors": "crawl"}
    | _BESIDE_THE_MODEL,
}

PAPERS_EPOCHS = 4
PAPERS_BATCH_SIZE = 1
# Every released script has this rate, though the paper's appendix C says 1e-4.
PAPERS_LEARNING_RATE = 1e-5
PAPERS_MAX_TOKENS = 512
