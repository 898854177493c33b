"""The published data sets, the simulator, and the tables that they share."""

from heurlib.exports import export_lazily

__all__ = export_lazily(
    __name__,
    corpus="Article read_mediawiki read_wikispeedia",
    demo_raters="simulate_encyclopedia simulate_survey true_relatedness",
    rater_sets="multilingual_ratings plurasr_counts plurasr_means popquorn_ratings "
    "wordsim_means wordsim_ratings",
    registry="wikispeedia_files",
    simulator="simulate",
    sugawara="read_sugawara",
    toy="toy_examples",
)
