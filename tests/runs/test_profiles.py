"""The profiles that train transformers, on the simulated study and with tiny models."""

import pandas as pd
import pytest
from commands import FAST, heurlib

from heurlib.runs.folder import RunFolder


def tiny_flags(model):
    settings = {"model": model, "vectors": "none", "device": "cpu", "epochs": 1, "batch_size": 32}
    settings |= {"max_tokens": 96, "repeats": 1, "train_limit": 50, "strengths": 1}
    return [word for pair in settings.items() for word in ("-p", *pair)]


def assert_transformers_ran(done, run):
    assert done.returncode == 0, done.stderr
    assert "fits: 100%" in done.stderr
    ours = {"our_overlap", "our_no_passage", "our_no_question", "our_first_last", "our_full"}
    assert ours < set(pd.read_csv(run / "tables/04_figure4.csv").model)
    controls = pd.read_csv(run / "tables/05_controls.csv")
    assert len(controls[controls.model == "transformer"].dropna(subset="ci_low")) == 8 * 5
    planted = pd.read_csv(run / "tables/05_positive_control.csv").dropna(subset="ci_low")
    assert list(planted.model) == ["overlap model", "transformer"]
    # One strength cannot lie on both sides of the paper's gap.
    assert "transformer.** Cannot tell" in (run / "manifest.json").read_text("utf-8")


@pytest.mark.slow
def test_the_cpu_profile_runs_its_transformers(tiny, tmp_path):
    command = ["run", "--study", "demo", "--profile", "cpu", "--only", "01,02,04,05"]
    done = heurlib(*command, *FAST, *tiny_flags(tiny["t5"]), cwd=tmp_path)
    assert_transformers_ran(done, tmp_path / "reports" / "demo-cpu")


def test_the_gpu_profile_runs_every_notebook_offline(tiny, tmp_path, watched_network):
    variables, requests = watched_network
    command = ["run", "--study", "demo", "--profile", "gpu", *FAST, *tiny_flags(tiny["choice"])]
    command += ["-p", "tagger", tiny["tagger"], "-p", "encoder", tiny["choice"]]
    done = heurlib(*command, cwd=tmp_path, HEURLIB_OFFLINE="1", **variables)
    run = tmp_path / "reports" / "demo-gpu"
    assert_transformers_ran(done, run)
    assert list(RunFolder(run).records) == [f"0{number}" for number in range(10)]
    assert "sentence_encoder" in set(pd.read_csv(run / "tables/09_table4.csv").algorithm)
    assert tiny["tagger"] in (run / "06_influencers.html").read_text("utf-8")
    assert requests == []
