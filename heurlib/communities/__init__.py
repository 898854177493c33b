"""The second paper's methods: consensus, agreement, pools of raters, and relatedness algorithms."""

from heurlib.exports import export_lazily

__all__ = export_lazily(
    __name__,
    agreement="inter_rater_agreement intra_rater_agreement raters_needed",
    algorithms="Wikipedia cosines",
    consensus="by_community condition_means largest_gaps ranking_correlations "
    "rating_distribution spearman_over_items summarise_ratings",
    evaluation="best_settings out_of_fold performance performance_gaps",
    index="build_index cached_index",
    pools="anova compare_pools item_tests join_comparisons one_row_per_pair "
    "pool_pairs self_consistency",
    survey="clean_survey",
)
