"""`heurlib compare`."""

from argparse import Namespace

from heurlib.comparing import run
from heurlib.inputs.files.roles import parse_choices
from heurlib.report.output import folder_for


def compare(options: Namespace) -> None:
    out = folder_for(options.file, "compare", options.out)
    result = run.compare(
        options.file,
        columns=parse_choices(options.column),
        raters=options.raters,
        scale=options.scale.split(",") if options.scale else (),
        systems=options.systems,
        error=options.error,
        seed=options.seed,
    )
    print(f"{result}\nOpen {result.save(out)}")
