"""`make publish`: copy a finished run on the real data to the folder that is committed."""

import shutil
import sys
from pathlib import Path

import pandas as pd

from heurlib import places
from heurlib.errors import HeurlibError
from heurlib.report import pages, scorecard
from heurlib.report.output import OutputFolder
from heurlib.report.prose import CREDIT
from heurlib.runs.folder import RunFolder

# `steps/` is never published, because its tables hold the data sets themselves.
_FOLDERS = ["notebooks", "figures", "tables"]


def publish(run: RunFolder, target: Path) -> None:
    """Copy what may be shared of a complete run to `target`, and write a README for it."""
    records = run.records
    expected = {path.name[:2] for path in places.shipped_notebooks().glob("*.ipynb")}
    complete = {number for number, record in records.items() if not record.lacked_data}
    if run.study != "paper" or run.stale() or not expected <= complete:
        raise HeurlibError(f"{run.path} is not a complete, up-to-date run on the paper's data.")
    card = pd.read_csv(run.path / "scorecard.csv").merge(scorecard.published()[["id", "where"]])
    readme = pages.render(
        "runs",
        "readme.md.j2",
        overview=records.pop("00"),
        credit=CREDIT,
        records=records.values(),
        tally=scorecard.tally_verdicts(card),
        card=scorecard.readable_scorecard(card).fillna(""),
    )
    output = OutputFolder(target, "publish")
    with output.writing(outdated=output.ours) as scratch:
        for name in _FOLDERS:
            shutil.copytree(run.path / name, scratch / name)
        for table in sorted((scratch / "tables").glob("*.csv")):
            # A table with a row per annotator or example would carry parts of the data sets.
            if "annotator_id" in pd.read_csv(table, nrows=0):
                for form in table.parent.glob(f"{table.stem}.*"):
                    form.unlink()
        shutil.copy(run.path / "scorecard.csv", scratch)
        (scratch / "README.md").write_text(readme + "\n", "utf-8")


if __name__ == "__main__":
    try:
        publish(RunFolder(Path(sys.argv[1])), Path(sys.argv[2]))
    except HeurlibError as error:
        sys.exit(str(error))
