"""The first paper's analyses, from tables to tables."""

from heurlib.exports import export_lazily

__all__ = export_lazily(
    __name__,
    cleaning="check_collection clean_collection cleaning_ledger",
    cross_validation="cross_validate_overlap cross_validate_transformers is_multiple_choice",
    generalization="ALL_HEURISTICS arm_gap arm_outcomes control_gaps readable_table2 "
    "table2 table2_verdict",
    influencers="table3 task_factors",
    positive_control="answer_is_most_copied describe_control passes_control "
    "plant_shortcut planted_gaps",
    qualitative="label_counts label_matrix",
    reflection="choice_stability choose_features compare_readings held_out_pca scores_by_test",
    reliability="split_half",
    solvability="accuracies accuracy_by_group correlate_annotators correlate_examples "
    "later_gaps solved_by_model subset_accuracies subset_gaps writers",
)
