"""The second paper: its survey, its gold standards, and the relatedness algorithms."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
