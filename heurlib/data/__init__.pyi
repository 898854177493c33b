from .corpus import (
    Article as Article,
    read_mediawiki as read_mediawiki,
    read_wikispeedia as read_wikispeedia,
)
from .demo_raters import (
    simulate_encyclopedia as simulate_encyclopedia,
    simulate_survey as simulate_survey,
    true_relatedness as true_relatedness,
)
from .rater_sets import (
    multilingual_ratings as multilingual_ratings,
    plurasr_counts as plurasr_counts,
    plurasr_means as plurasr_means,
    popquorn_ratings as popquorn_ratings,
    wordsim_means as wordsim_means,
    wordsim_ratings as wordsim_ratings,
)
from .registry import wikispeedia_files as wikispeedia_files
from .simulator import simulate as simulate
from .sugawara import read_sugawara as read_sugawara
from .toy import toy_examples as toy_examples
from .written_sets import (
    WRITTEN_SETS as WRITTEN_SETS,
    written_set as written_set,
)
