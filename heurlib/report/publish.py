"""`make publish`: copy a finished run on the real data to the folder that is committed."""

import shutil
import sys
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader

from heurlib import places
from heurlib.errors import HeurlibError
from heurlib.report import scorecard
from heurlib.report.prose import CREDIT
from heurlib.runs.folder import RunFolder

# Not `steps/`: the tables handed between notebooks hold the data sets themselves.
_FOLDERS = ["notebooks", "figures", "tables"]


def publish(run: RunFolder, target: Path) -> None:
    records = run.records
    expected = {path.name[:2] for path in places.shipped_notebooks().glob("*.ipynb")}
    complete = {number for number, record in records.items() if not record.lacked_data}
    if run.study != "paper" or run.stale() or not expected <= complete:
        raise HeurlibError(f"{run.path} is not a complete, up-to-date run on the paper's data.")
    for name in _FOLDERS:
        shutil.rmtree(target / name, ignore_errors=True)
        shutil.copytree(run.path / name, target / name)
    for table in (target / "tables").glob("*.csv"):
        # A table with a row per annotator or example would carry parts of the data sets.
        if "annotator_id" in pd.read_csv(table, nrows=0):
            table.unlink()
            table.with_suffix(".tex").unlink()
    shutil.copyfile(run.path / "scorecard.csv", target / "scorecard.csv")
    card = pd.read_csv(target / "scorecard.csv").merge(scorecard.published()[["id", "where"]])
    templates = Environment(loader=PackageLoader("heurlib.report"), trim_blocks=True)
    readme = templates.get_template("readme.md.j2").render(
        overview=records.pop("00"),
        credit=CREDIT,
        records=records.values(),
        tally=scorecard.tally(card),
        card=scorecard.readable(card).fillna(""),
    )
    (target / "README.md").write_text(readme + "\n", "utf-8")


if __name__ == "__main__":
    try:
        publish(RunFolder(Path(sys.argv[1])), Path(sys.argv[2]))
    except HeurlibError as error:
        sys.exit(str(error))
