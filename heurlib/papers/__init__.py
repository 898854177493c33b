"""What the papers say: their claims and published numbers, and how a run is set against them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
