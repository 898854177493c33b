from .entities import count_entities as count_entities
from .lexical import (
    fit_overlap_model as fit_overlap_model,
    option_features as option_features,
    solve_by_overlap as solve_by_overlap,
)
from .phrases import (
    embed_by_encoder as embed_by_encoder,
    embed_by_word_vectors as embed_by_word_vectors,
)
from .settings import PROFILES as PROFILES
from .transformer import Task as Task
from .vectors import load_word_vectors as load_word_vectors
from .views import PARTIAL_VIEWS as PARTIAL_VIEWS
