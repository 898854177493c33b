"""Variables that a kernel still holds from before its step was opened with other parameters."""

import ast
from collections.abc import Collection, Hashable, Iterator
from typing import Any

_MADE_FROM_LEFTOVERS = object()


def _statements(cell: str) -> list[ast.stmt]:
    try:
        return ast.parse(cell).body
    except SyntaxError:
        return []


def _names(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def _inputs(cell: str) -> Iterator[str]:
    """The names that a cell reads before it sets them."""
    known: set[str] = set()
    for statement in _statements(cell):
        # In `x = f(x)` the old x is read. In a loop or a function, what is set inside is new.
        reading = statement.value if isinstance(statement, ast.Assign) else statement
        arguments = {node.arg for node in ast.walk(reading) if isinstance(node, ast.arg)}
        yield from sorted(
            _names(reading, ast.Load) - _names(reading, ast.Store) - arguments - known
        )
        known |= _names(statement, ast.Store)


class Leftovers:
    """Notes the `setting` under which each variable was made. A kernel has one of these.

    `setting` stands for a step's parameters and inputs. It is None while no step is open.
    """

    def __init__(self, shell: Any) -> None:
        self.setting: Hashable = None
        self.parameters: Collection[str] = ()
        self._history = shell.user_ns.get("In", [""])
        self._made_under: dict[str, Hashable] = {}
        shell.events.register("post_run_cell", self._note)

    @classmethod
    def of(cls, shell: Any) -> "Leftovers":
        if not hasattr(shell, "heurlib_leftovers"):
            shell.heurlib_leftovers = cls(shell)
        leftovers: Leftovers = shell.heurlib_leftovers
        return leftovers

    def in_this_cell(self) -> list[str]:
        """The variables that the running cell reads, and that were made under another setting."""
        return [
            name
            for name in _inputs(self._history[-1])
            if self._made_under.get(name) not in (None, self.setting)
            and name not in self.parameters
        ]

    def _note(self, result: Any) -> None:
        is_spoilt = self.setting is not None and self.in_this_cell()
        origin = _MADE_FROM_LEFTOVERS if is_spoilt else self.setting
        for statement in _statements(self._history[-1]):
            for name in _names(statement, ast.Store):
                # A cell that stopped early may have left the old value in place.
                if is_spoilt or (result and result.success) or name not in self._made_under:
                    self._made_under[name] = origin
