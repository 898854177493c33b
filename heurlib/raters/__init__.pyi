from .agreement import (
    inter_rater_agreement as inter_rater_agreement,
    intra_rater_agreement as intra_rater_agreement,
    raters_needed as raters_needed,
)
from .pools import (
    anova as anova,
    compare_pools as compare_pools,
    item_tests as item_tests,
    join_comparisons as join_comparisons,
    one_row_per_pair as one_row_per_pair,
    pool_pairs as pool_pairs,
    self_consistency as self_consistency,
)
