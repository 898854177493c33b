"""Errors whose message names the cause and the remedy, so that no traceback is needed."""

from importlib.util import find_spec


class HeurlibError(Exception):
    """Bad input or a missing prerequisite."""

    def _render_traceback_(self) -> list[str]:
        # IPython calls this: in a notebook the message says it all, and a traceback would bury it.
        return [str(self)]


class DataUnavailableError(HeurlibError):
    """A published data file could not be found, downloaded or verified."""


class NotebookError(Exception):
    """A notebook stopped. `bad_input` tells a fault that the user can put right from a bug."""

    def __init__(self, message: str, *, bad_input: bool = False) -> None:
        super().__init__(message)
        self.bad_input = bad_input


def require(*packages: str, extra: str = "models") -> None:
    """Refuse to go on without these packages, which belong to one of heurlib's extras."""
    if missing := [package for package in packages if find_spec(package) is None]:
        raise HeurlibError(
            f"This needs the extra '{extra}' (missing: {', '.join(missing)}). Install heurlib "
            f"again with it: pip install '.[{extra}]'. In a checkout, `make {extra}` does that."
        )
