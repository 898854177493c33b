"""The `heurlib` command. Each command imports its code late, so that --help answers at once."""

import argparse
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from heurlib import __version__
from heurlib.errors import HeurlibError, NotebookError


def _run(options: argparse.Namespace) -> None:
    from heurlib import pipeline

    flags = {name: getattr(options, name) for name in ("study", "profile", "out", "answers")}
    flags |= {"scores_file": options.scores, "labels_file": options.labels}
    flags["columns"] = ";".join(options.column) or None
    named = {name: value for name, value in flags.items() if value is not None}
    pipeline.run(dict(options.parameters) | named, options.only)


def _fetch(options: argparse.Namespace) -> None:
    from heurlib import supplies
    from heurlib.parameters import check_names, check_values

    given = dict(options.parameters)
    check_names(given, supplies.PARAMETERS)
    check_values(given | {"profile": options.profile})
    supplies.fetch(options.profile, given)


def _check(options: argparse.Namespace) -> None:
    from heurlib.gpu import check
    from heurlib.parameters import check_names, check_values, from_text

    check_names(dict(options.parameters), check.DEFAULTS)
    given = {name: from_text(text, check.DEFAULTS[name]) for name, text in options.parameters}
    check_values(given | {"scheduler": "gpus"})
    check.check(given, options.seconds)


def _init(options: argparse.Namespace) -> None:
    from heurlib import pipeline

    pipeline.init(options.directory)


def _out_folder(options: argparse.Namespace, tool: str) -> Path:
    """Checked before the work starts, and not after it."""
    from heurlib import places
    from heurlib.report.output import check_free

    out = Path(
        options.out or places.project_root() / f"reports/{options.file.stem}-{tool}"
    ).expanduser()
    check_free(out, tool)
    if options.file.resolve().is_relative_to(out.resolve()):
        raise HeurlibError(
            f"{options.file} lies in {out}, and could be replaced. Use another --out."
        )
    return out


def _compare(options: argparse.Namespace) -> None:
    from heurlib import compare
    from heurlib.data.files.roles import parse_choices

    out = _out_folder(options, "compare")
    result = compare(
        options.file,
        columns=parse_choices(options.column),
        raters=options.raters,
        scale=options.scale.split(",") if options.scale else (),
        systems=options.systems,
        error=options.error,
        seed=options.seed,
    )
    print(f"{result}\nOpen {result.save(out)}")


def _audit(options: argparse.Namespace) -> None:
    from heurlib import audit
    from heurlib.data.files.roles import parse_choices
    from heurlib.parameters import from_text

    out = _out_folder(options, "audit")
    settings = {
        name: from_text(text, "" if name == "model" else None) for name, text in options.parameters
    }
    result = audit(
        options.file,
        columns=parse_choices(options.column),
        answers=options.answers,
        predictions=options.predictions,
        profile=options.profile or "quick",
        model_settings=settings,
        min_examples=options.min_examples,
        seed=options.seed,
    )
    logging.getLogger("heurlib").info("[5/5] Writing")
    print(f"{result}\nOpen {result.save(out)}")


def _collect(options: argparse.Namespace) -> None:
    from importlib.util import find_spec

    from heurlib import places

    if not all(map(find_spec, ["fastapi", "uvicorn", "text_to_num"])):
        raise HeurlibError("This needs the extra 'collect': pip install '.[collect]'")
    from heurlib.collect import demo, server, study

    path = (
        demo.write_study(places.project_root() / "reports/collect-demo")
        if options.demo
        else options.config
    )
    database = options.db or path.with_suffix(".sqlite")
    if options.export:
        server.export_to(database, options.export)
    else:
        server.serve(study.load(path), database, options.host, options.port)


def _seconds(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 3600):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to 3600, not {text!r}")
    return int(text)


def _add_parameters(parser: argparse.ArgumentParser, example: str) -> None:
    parser.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help=f"set a parameter, such as: -p {example}",
    )


def _shared_flags() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="say which column of your file is the annotator, passage, question, options, answer, "
        "seconds, keystrokes, order or id; may be repeated",
    )
    shared.add_argument(
        "--answers",
        choices=["0", "1", "text"],
        help="answers count from 0 or 1, or are the option's text",
    )
    shared.add_argument(
        "--profile",
        metavar="quick|cpu|gpu",
        help="quick trains only the lexical model (default); cpu and gpu add transformers",
    )
    _add_parameters(shared, "batch_size 4")
    shared.add_argument("--out", metavar="DIR", help="where to write (default: under reports/)")
    return shared


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="heurlib",
        description="Two executable papers on annotators, and their methods for your own data.",
    )
    parser.add_argument("--version", action="version", version=f"heurlib {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser(
        "run",
        help="run the notebooks and build the site",
        parents=[_shared_flags()],
        allow_abbrev=False,
    )
    run.add_argument(
        "--study",
        metavar="paper|demo|FILE",
        help="the published data, simulated data or your own (default: paper, or else demo)",
    )
    run.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="04",
        help="run just this notebook and the overview; may be repeated",
    )
    run.add_argument("--scores", metavar="FILE", help="your annotators' test scores")
    run.add_argument("--labels", metavar="FILE", help="qualitative labels of your examples")
    run.set_defaults(command=_run)

    audit = commands.add_parser(
        "audit",
        help="report who took shortcuts in your data",
        parents=[_shared_flags()],
        allow_abbrev=False,
    )
    audit.add_argument("file", type=Path, metavar="FILE")
    audit.add_argument("--predictions", metavar="FILE", help="your own biased models' results")
    audit.add_argument(
        "--min-examples", type=int, default=5, metavar="N", help="for a verdict (default: 5)"
    )
    audit.add_argument("--seed", type=int, default=0, metavar="N")
    audit.set_defaults(command=_audit)

    compare = commands.add_parser(
        "compare", help="report whether pools of raters agree", allow_abbrev=False
    )
    compare.add_argument("file", type=Path, metavar="FILE")
    compare.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="say which column is the rater, item, rating or community; may be repeated",
    )
    compare.add_argument(
        "--raters", metavar="FILE", help="each rater's community, if FILE lacks it"
    )
    compare.add_argument("--scale", metavar="A,B,C", help="ordered labels, from low to high")
    compare.add_argument("--systems", metavar="FILE", help="systems' scores for the items")
    compare.add_argument(
        "--error",
        type=float,
        metavar="POINTS",
        help="the error wanted of an item's mean (default: a tenth of the range)",
    )
    compare.add_argument("--seed", type=int, default=0, metavar="N")
    compare.add_argument("--out", metavar="DIR", help="where to write (default: under reports/)")
    compare.set_defaults(command=_compare)

    collect = commands.add_parser(
        "collect", help="serve a study to participants", allow_abbrev=False
    )
    which = collect.add_mutually_exclusive_group(required=True)
    which.add_argument("config", nargs="?", type=Path, metavar="CONFIG", help="such as study.toml")
    which.add_argument("--demo", action="store_true", help="try every task")
    collect.add_argument(
        "--host", default="127.0.0.1", help="the address to bind (default: loopback)"
    )
    collect.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
    collect.add_argument(
        "--db", type=Path, metavar="FILE", help="default: CONFIG, ending in .sqlite"
    )
    collect.add_argument(
        "--export", type=Path, metavar="DIR", help="write the export, and do not serve"
    )
    collect.set_defaults(command=_collect)

    fetch = commands.add_parser(
        "fetch", help="download a profile's data and models, to run offline", allow_abbrev=False
    )
    fetch.add_argument("--profile", default="quick", metavar="quick|cpu|gpu", help="default: quick")
    _add_parameters(fetch, "vectors none (or model, tagger, encoder)")
    fetch.set_defaults(command=_fetch)

    check = commands.add_parser(
        "check", help="test and time this machine for the gpu profile", allow_abbrev=False
    )
    check.add_argument(
        "--seconds", type=_seconds, default=60, metavar="N", help="of training (default: 60)"
    )
    _add_parameters(check, "workers_per_gpu 2 (or batch_size, device)")
    check.set_defaults(command=_check)

    init = commands.add_parser("init", help="copy out the notebooks, to edit them")
    init.add_argument("directory", type=Path, metavar="DIR")
    init.set_defaults(command=_init)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 2 on bad input, and with 1 when a notebook fails for another reason."""
    options = _parser().parse_args(arguments)
    progress, handler = logging.getLogger("heurlib"), logging.StreamHandler(sys.stdout)
    progress.setLevel(logging.INFO)
    progress.addHandler(handler)
    try:
        options.command(options)
    except (HeurlibError, NotebookError) as error:
        print(f"heurlib: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, HeurlibError) or error.bad_input else 1)
    except KeyboardInterrupt:
        print("heurlib: interrupted. Finished results are kept.", file=sys.stderr)
        sys.exit(130)
    finally:
        progress.removeHandler(handler)
