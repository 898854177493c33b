"""How a package offers its public names without importing the modules that hold them."""

import sys
from importlib import import_module
from typing import Any


def export_lazily(package: str, **homes: str) -> list[str]:
    """Make each name an attribute of `package`, imported on first use, and return them all.

    Each keyword is a module of the package, and its value has the names, separated by spaces.
    A notebook then pays only for what it uses, and `heurlib check` needs few packages.
    """
    home_of = {name: home for home, names in homes.items() for name in names.split()}

    def attribute(name: str) -> Any:
        if name not in home_of:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return getattr(import_module(f"{package}.{home_of[name]}"), name)

    namespace = vars(sys.modules[package])
    namespace.update(__getattr__=attribute, __dir__=lambda: [*namespace, *home_of])
    return sorted(home_of)
