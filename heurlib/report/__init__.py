"""Figures, tables, phrases and pages, and the one safe way to write a folder of them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
