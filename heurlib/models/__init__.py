"""The biased models, and the cache and workers behind their fits. Torch is imported only on use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
