"""Figures, tables, phrases and pages, and the one safe way to write a folder of them."""

from heurlib.exports import export_lazily

__all__ = export_lazily(
    __name__,
    plots="bar_plot count_heatmap diagonal_plot forest_plot heatmap histograms "
    "precision_curves scatter_plots subset_plot",
    prose="estimate_listing interval listing number p_value",
    scorecard="papers_table2_gap part_of_paper published_ids readable_scorecard tally_verdicts",
    verdicts="CLAIM_RULE",
    tables="interval_grid",
)
