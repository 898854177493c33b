"""A program written against a release keeps working: its names, arguments, flags and parameters."""

import inspect
import json
import pkgutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from notebook_code import heurlib_names

from heurlib import data, heuristics, old_paths, places
from heurlib.runs.execute import declared_parameters

DOCUMENTED = [
    *("heurlib:audit", "heurlib:compare", "heurlib:Feature", "heurlib.collect:sample_pairs"),
    "heurlib.data.simulator:simulate",
]
# The first release's was not the paper's, and every later one has the paper's.
CORRECTED_DEFAULTS = {"batch_size": 8}
STEP_METHODS = "load save runner export table show figure say finding reproduce simulating "
STEP_METHODS += "current_records scorecard skip finish"


def surface(names, folder):
    script = Path(__file__).with_name("surface.py").read_text("utf-8")
    # With -c, the working folder comes first on the path.
    done = subprocess.run([sys.executable, "-c", script, *names], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def released(release):
    imported = sorted(set().union(*map(heurlib_names, release.glob("notebooks/*.ipynb"))))
    assert len(imported) >= 100
    methods = [f"heurlib.runs.step:Step.{method}" for method in STEP_METHODS.split()]
    return surface([*imported, *DOCUMENTED, *methods], release)


def accepts(function, arguments):
    """Both extremes of a released call must bind: all by position, and only what was required."""
    named = [a for a in arguments if not a["kind"].startswith("VAR")]
    by_position = [a["name"] for a in named if a["kind"] != "KEYWORD_ONLY"]
    signature = inspect.signature(function)
    signature.bind(*by_position, **{a["name"]: 0 for a in named if a["name"] not in by_position})
    signature.bind(**{a["name"]: 0 for a in named if a["required"]})
    signature.bind(**{a["name"]: 0 for a in named})
    defaults = {a["name"]: a["default"] for a in named if "default" in a}
    today = {name: signature.parameters[name].default for name in defaults}
    assert defaults.items() - today.items() <= CORRECTED_DEFAULTS.items()
    return list(signature.parameters)[: len(by_position)] == by_position


def test_every_released_name_is_there_and_takes_its_released_arguments(released):
    for name, arguments in released["names"].items():
        today = pkgutil.resolve_name(name)
        assert not arguments or accepts(today, arguments), name


def test_every_released_flag_is_there_and_unchanged(released):
    today = surface([], places.shipped_notebooks().parent)["flags"]
    assert len(released["flags"]) > 30
    assert {flag: today.get(flag) for flag in released["flags"]} == released["flags"]


def test_every_released_notebook_parameter_is_there_with_its_default(release):
    for notebook in release.glob("notebooks/*.ipynb"):
        today = declared_parameters(places.shipped_notebooks() / notebook.name)
        changed = declared_parameters(notebook).items() - today.items()
        assert changed <= CORRECTED_DEFAULTS.items(), notebook.name


def test_every_old_name_leads_somewhere_and_an_unknown_one_does_not():
    for module, names in old_paths._MOVED.items():
        for name in names:
            assert pkgutil.resolve_name(f"heurlib.{module}:{name}") is not None
    everything = {}
    exec("from heurlib.heuristics.splits import *", everything)
    assert {"three_arms", "Split"} <= everything.keys()
    with pytest.raises(ImportError):
        from heurlib.data.studies import nothing  # noqa: F401


def test_the_released_manuals_example_runs():
    from heurlib.data.studies import load_study

    from heurlib.heuristics.features import measure
    from heurlib.heuristics.subsets import membership, top_annotators
    from heurlib.heuristics.traces import heuristic_use, trace, with_pca

    use = heuristic_use(with_pca(trace(measure(load_study("demo").examples), min_examples=5)))
    members = membership(use=use, k=25)
    assert list(members.index[members.pca]) == list(top_annotators(use=use.pca, k=25)) != []
    pd.testing.assert_frame_equal(members, heuristics.subset_membership(use, 25))


def test_released_constants_and_switches_keep_their_meaning():
    from heurlib.communities import agreement, survey
    from heurlib.models.entities import DEFAULT_TAGGER
    from heurlib.models.vectors import DEFAULT_SOURCE

    assert DEFAULT_SOURCE == {"quick": "none", "cpu": "train", "gpu": "crawl"}
    assert DEFAULT_TAGGER["quick"] == "rule"
    ratings = survey.clean(*data.simulate_survey())[0]
    interval, ordinal = (
        agreement.within(ratings, ordinal=on, resamples=0, seed=0).query("measure == 'alpha'")
        for on in (False, True)
    )
    assert (interval.estimate != ordinal.estimate).all()
