"""Prints as JSON what the heurlib on the path offers: its flags, and the given names' arguments."""

import argparse
import inspect
import json
import pkgutil
import sys

from heurlib import cli


def flags():
    (commands,) = (a for a in cli._parser()._actions if isinstance(a, argparse._SubParsersAction))
    return {
        f"{name} {flag}": [action.nargs, action.default, action.choices, repr(action.type)]
        for name, command in commands.choices.items()
        for action in command._actions
        for flag in action.option_strings or [action.dest]
    }


def arguments(name):
    """Each argument's name and kind, whether it is required, and its default if that is plain."""
    thing = pkgutil.resolve_name(name)
    if not callable(thing) or thing is pkgutil.resolve_name("heurlib:HeurlibError"):
        return []
    return [
        {"name": p.name, "kind": p.kind.name, "required": p.default is p.empty}
        | ({"default": p.default} if isinstance(p.default, str | int | float | None) else {})
        for p in inspect.signature(thing).parameters.values()
    ]


if __name__ == "__main__":
    print(json.dumps({"flags": flags(), "names": {name: arguments(name) for name in sys.argv[1:]}}))
