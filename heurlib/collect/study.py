"""A configured study: its tasks, and each participant's way through them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from heurlib.collect import config
from heurlib.collect.store import Assignment, Participant, Store
from heurlib.collect.tasks.base import Task, Visit
from heurlib.collect.tasks.judging import Labelling, Skimming
from heurlib.collect.tasks.reflection import Reflection
from heurlib.collect.tasks.survey import Survey
from heurlib.collect.tasks.writing import Writing
from heurlib.errors import HeurlibError

_NONE_LEFT = "There is nothing more for you here at the moment."


@dataclass(frozen=True)
class Study:
    settings: config.Config
    tasks: dict[str, Task]

    def visit(self, store: Store, participant: Participant) -> Visit:
        return Visit(store, participant, store.history(participant), self.settings.seed)

    def current(self, task: Task, visit: Visit) -> Assignment | str:
        """The page that is open, or else a new one, or else why there is none."""
        pages = [a for a in visit.history if a.task == task.name]
        if reason := task.closed(visit):
            return reason
        if pages and pages[-1].answer is None:
            return pages[-1]
        drawn = task.draw(visit)
        return (
            visit.store.assign(visit.participant, task.name, len(pages), *drawn)
            if drawn
            else _NONE_LEFT
        )

    def may_finish(self, visit: Visit) -> bool:
        """Nobody is kept from their pay because the study ran out of items for them."""
        return any(
            task.earned(visit)
            or (visit.answered(task.name) and not task.closed(visit) and not task.draw(visit))
            for task in self.tasks.values()
        )


def load(path: Path) -> Study:
    """The study that a study.toml describes, with all its files read and checked."""
    settings, folder = config.load(path), path.parent
    after_writing = settings.writing is not None
    makers: dict[str, tuple[str, Callable[..., Task]]] = {
        "writing": ("passages", Writing),
        "reflection": ("items", lambda *given: Reflection(*given, after_writing=after_writing)),
        "skimming": ("examples", Skimming),
        "labelling": ("examples", Labelling),
        "survey": ("pairs", Survey),
    }
    tasks = {}
    for name, (file_key, make) in makers.items():
        if section := getattr(settings, name):
            try:
                tasks[name] = make(section, folder)
            except HeurlibError as error:
                raise config.fault(path, (name, file_key), str(error)) from error
    return Study(settings, tasks)
