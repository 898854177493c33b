"""Pages from templates. In HTML, users' text is always escaped."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from heurlib.report import prose, verdict_words


@cache
def _templates(room: str) -> Environment:
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(f"heurlib.{name}") for name in (room, "report")]),
        autoescape=lambda name: not str(name).endswith(".md.j2"),
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(number=prose.number, interval=prose.interval, thousands="{:,}".format)
    templates.globals.update(verdict_words=verdict_words.WORDS)
    return templates


def render(room: str, template: str, /, **context: Any) -> str:
    """Fill a template of the package `heurlib.<room>`. It may include those of this package."""
    return _templates(room).get_template(template).render(**context)
