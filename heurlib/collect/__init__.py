"""The papers' instruments as one small server. Nothing else in heurlib imports this."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
