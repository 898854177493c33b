"""Features of examples, annotators' traces, and the subsets and splits that they give."""

from heurlib.exports import export_lazily

__all__ = export_lazily(
    __name__,
    catalogue="CHOSEN_FEATURES FEATURES PAPERS_HEURISTICS",
    features="describe_features measure",
    splits="split_by_annotators split_by_random_annotators split_by_random_examples table2_splits",
    subsets="subset_membership subset_overlap top_annotators",
    text="token_counts",
    traces="by_heuristic first_component heuristic_use heuristic_when_low trace with_pca",
    wordings="other_readings",
)
