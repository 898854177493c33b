"""Methods for any raters: agreement, pools, stand-ins, and labels with workers' skill."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
