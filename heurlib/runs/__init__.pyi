from .step import open_step as open_step
from .studies import load_study as load_study
