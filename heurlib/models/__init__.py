"""The biased models, and the cache and workers behind their fits. Torch is imported only on use."""

from heurlib.exports import export_lazily

__all__ = export_lazily(
    __name__,
    entities="count_entities",
    lexical="fit_overlap_model option_features solve_by_overlap",
    phrases="embed_by_encoder embed_by_word_vectors",
    settings="PROFILES",
    transformer="Task",
    vectors="load_word_vectors",
    views="PARTIAL_VIEWS",
)
