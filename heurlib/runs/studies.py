"""The studies that the notebooks can run on."""

from pathlib import Path

import pandas as pd

from heurlib import places
from heurlib.data import cascading_biases
from heurlib.data.simulator import simulate
from heurlib.data.tables import Study
from heurlib.errors import HeurlibError
from heurlib.inputs import own_examples, side_files
from heurlib.inputs.files.roles import parse_choices


def _study_from_file(
    name: str, columns: str, answers: str, scores_file: str, labels_file: str
) -> Study:
    path = places.resolve(name)
    upload = own_examples.read(path, parse_choices(columns.split(";")), answers)
    examples = upload.examples.drop(columns="page", errors="ignore").reset_index(drop=True)
    account = [(role, how or "no column") for role, how in upload.understood.items()]
    account += [("note", note) for note in upload.table.notes]
    account += [
        ("left out", f"{len(rows):,}: {why}") for why, rows in upload.table.left_out.items()
    ]
    more = {}
    sides = [
        ("reflection", side_files.scores, scores_file or side_files.beside(path, "scores")),
        ("labels", side_files.labels, labels_file or side_files.beside(path, "labels")),
        ("predictions", side_files.predictions, side_files.beside(path, "predictions")),
    ]
    for table, read, file in sides:
        if file:
            more[table], note = read(places.resolve(file), examples)
            account.append((Path(file).name, note))
    return Study(examples, reading=pd.DataFrame(account, columns=["what", "how"]), **more)


def load_study(
    name: str,
    seed: int = 0,
    *,
    columns: str = "",
    answers: int | str = "",
    scores_file: str = "",
    labels_file: str = "",
) -> Study:
    """A study's tables: `examples`, and its `reflection`, `predictions` and `labels` if it has any.

    `paper` is the published data, `demo` is simulated from `seed`, and any other name is a file.
    The other arguments say how to read a file, as the flags of `heurlib run` do.
    """
    file_settings = (columns, str(answers), scores_file, labels_file)
    if name not in places.BUILT_IN_STUDIES:
        return _study_from_file(name, *file_settings)
    if any(file_settings):
        raise HeurlibError("--column, --answers, --scores and --labels go with --study FILE.")
    return cascading_biases.load() if name == "paper" else simulate(seed=seed)
