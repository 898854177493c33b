"""Prints as JSON what the heurlib in the working folder reads from each file, with no flags.

Each command is stopped as soon as its reader returns, because the analysis is not in question.
"""

import json
import logging
import sys
from importlib import import_module

import heurlib
from heurlib import HeurlibError

# Wherever a version keeps the functions that read examples, labels and ratings.
READERS = [
    *("data.own_examples", "data.own_ratings"),
    *("inputs.own_examples", "inputs.own_labels", "inputs.own_ratings"),
    *("inputs.examples.reader", "inputs.judgements.reader"),
]


class Read(BaseException):
    pass


def stopping(read):
    def read_and_stop(*arguments, **options):
        raise Read(read(*arguments, **options))

    return read_and_stop


def counts(upload):
    names = ("examples", "labels", "ratings", "rows")
    rows = next(getattr(upload, name) for name in names if hasattr(upload, name))
    rows = rows[~rows["repeat"]] if "repeat" in rows else rows
    people = rows["rater_id" if "rater_id" in rows else "annotator_id"]
    pools = rows["community"].nunique() if "community" in rows else 1
    return {
        "written": hasattr(upload, "examples"),
        "pools": pools,
        "rows": people.value_counts().to_dict(),
    }


def outcome(command, file):
    try:
        getattr(heurlib, command)(file)
    except Read as read:
        return counts(read.args[0])
    except HeurlibError as refusal:
        return str(refusal)


if __name__ == "__main__":
    logging.disable()
    for name in READERS:
        try:
            module = import_module(f"heurlib.{name}")
            module.read = stopping(module.read)
        except (ImportError, AttributeError):
            continue
    print(json.dumps({case: outcome(*case.split(" ", 1)) for case in sys.argv[1:]}))
