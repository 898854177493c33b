"""A transformer's input."""

from dataclasses import dataclass

from heurlib.errors import HeurlibError


@dataclass(frozen=True)
class Item:
    """One question. It holds neither the answer nor the order in which options were written."""

    passage: str
    question: str
    options: tuple[str, ...]

    def too_long(self, limit: int) -> HeurlibError:
        start = (self.question or self.options[0])[:60]
        return HeurlibError(
            f"The example that starts {start!r} needs over {limit} tokens without its passage, "
            "and only passages are ever cut. Raise max_tokens, or shorten the example."
        )
