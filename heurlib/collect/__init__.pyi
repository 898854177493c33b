from .pairs import sample_pairs as sample_pairs
