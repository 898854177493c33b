from .algorithms import Wikipedia as Wikipedia, cosines as cosines
from .consensus import (
    by_community as by_community,
    condition_means as condition_means,
    largest_gaps as largest_gaps,
    ranking_correlations as ranking_correlations,
    rating_distribution as rating_distribution,
    spearman_over_items as spearman_over_items,
    summarise_ratings as summarise_ratings,
)
from .evaluation import (
    best_settings as best_settings,
    out_of_fold as out_of_fold,
    performance as performance,
    performance_gaps as performance_gaps,
)
from .index import build_index as build_index, cached_index as cached_index
from .survey import clean_survey as clean_survey
