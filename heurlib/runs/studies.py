"""The studies that the notebooks can run on."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from heurlib import places
from heurlib.data import cascading_biases
from heurlib.data.simulator import simulate
from heurlib.data.tables import Study
from heurlib.errors import HeurlibError
from heurlib.inputs import side_files
from heurlib.inputs.examples import reader as own_examples
from heurlib.parameters import parse_choices
from heurlib.report import account


def _with_side_files(upload: own_examples.Upload, path: Path, scores: str, labels: str) -> Study:
    examples = upload.examples.drop(columns="page", errors="ignore").reset_index(drop=True)
    lines = [(role, how or "no column") for role, how in upload.understood.items()]
    lines += [("note", note) for note in upload.table.notes]
    lines += [("left out", line) for line in account.left_out_lines(upload.left_out)]
    listed = [side_files.SideFile(replace(upload.table, source=path.name), examples)]
    more = {}
    sides = [
        ("reflection", side_files.scores, scores or side_files.beside(path, "scores")),
        ("labels", side_files.labels, labels or side_files.beside(path, "labels")),
        ("predictions", side_files.predictions, side_files.beside(path, "predictions")),
    ]
    for table, read, file in sides:
        if file:
            listed.append(side := read(places.resolve(file), examples))
            more[table] = side.rows
            lines.append((Path(file).name, account.side_note(side)))
    reading = pd.DataFrame(lines, columns=["what", "how"])
    return Study(examples, reading=reading, left_out=account.side_rows_left_out(listed), **more)


def load_study(
    name: str,
    seed: int = 0,
    *,
    strength: float = 1.0,
    demo_writers: int = 64,
    columns: str = "",
    header: str = "",
    missing: int | str = "",
    answers: int | str = "",
    scores_file: str = "",
    labels_file: str = "",
) -> Study:
    """A study's tables: `examples`, and its `reflection`, `predictions` and `labels` if it has any.

    `paper` is the published data, `demo` is simulated from `seed`, with this many
    `demo_writers` and shortcuts of this `strength`. Any other name is a file. The other arguments
    say how to read a file, as the flags of `heurlib run` do.
    """
    if name not in places.BUILT_IN_STUDIES:
        path, chosen = places.resolve(name), parse_choices(columns.split(";"))
        codes = str(missing).split(";") if missing != "" else []
        upload = own_examples.read(path, chosen, str(answers), header=header, missing=codes)
        return _with_side_files(upload, path, scores_file, labels_file)
    if any((columns, header, str(missing), str(answers), scores_file, labels_file)):
        raise HeurlibError(
            "--column, --header, --missing, --answers, --scores and --labels go with --study FILE."
        )
    if name == "paper":
        return cascading_biases.load()
    return simulate(seed=seed, strength=strength, annotators=demo_writers)
