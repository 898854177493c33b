"""Both kinds of transformer, on the CPU with tiny random models."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from commands import ROOT
from sklearn.linear_model import LogisticRegression
from test_lexical import rotated

from heurlib import HeurlibError, errors, places
from heurlib.data import toy
from heurlib.models import batches, entities, hardware, phrases, reading, views
from heurlib.models.checkpoints import Checkpoint
from heurlib.models.finetune import FineTune
from heurlib.models.head import MATCH_COLUMNS, HeadFit
from heurlib.models.runner import Runner
from heurlib.models.transformer import Task, Transformer
from heurlib.runs.execute import declared_parameters

SETTINGS = {"device": "cpu", "epochs": 4, "batch_size": 8, "learning_rate": 3e-3, "max_tokens": 64}


@pytest.fixture(scope="module")
def tokenizer(tiny):
    return Checkpoint.find(tiny["choice"]).load("AutoModelForMultipleChoice")[0]


@pytest.fixture(scope="module")
def giveaway(demo):
    """Two to six options, of which the right one is always `fishing`, and always first."""
    wrong = ["weaving", "mining", "tourism", "forestry", "slate"]
    rows = demo.examples[:480]
    return rows.assign(options=[["fishing", *wrong[: 1 + n % 5]] for n in range(480)], answer=0)


@pytest.fixture(params=["cpu", "gpu"])
def transformer(request, tiny, tmp_path):
    model = tiny["t5" if request.param == "cpu" else "choice"]
    runner = Runner(tmp_path, threads=1)
    return Transformer(profile=request.param, runner=runner, model=model, **SETTINGS)


def test_each_view_hides_what_it_should():
    seen = {view: views.items(toy.toy_examples()[:1], view, 0)[0][0] for view in views.VIEWS}
    assert seen["no_passage"] == replace(seen["full"], passage="")
    assert seen["no_question"] == replace(seen["full"], question="")
    assert seen["first_last"].passage == "The old mill grinds barley. Bakers now buy flour by boat."


def test_where_the_writer_put_the_answer_never_reaches_a_model(demo):
    firsts = demo.examples[demo.examples.answer == 0]
    items, answers = views.items(firsts, "full", 0)
    assert (items, answers) == views.items(rotated(firsts), "full", 0)
    assert [i.options[a] for i, a in zip(items, answers, strict=True)] == list(
        firsts.options.str[0]
    )
    assert np.bincount(answers) / len(answers) == pytest.approx([0.25] * 4, abs=0.06)


def test_a_model_learns_with_any_number_of_options_and_ignores_their_order(
    transformer, giveaway, tmp_path
):
    train, test = giveaway[:400], giveaway[400:]
    solved = transformer.solve(
        {"before": Task("full", train[:0], test), "after": Task("full", train, test)}
    )
    assert solved["before"].mean() < 0.8 < 0.95 < solved["after"].mean()
    afresh = replace(transformer, runner=Runner(tmp_path / "other", threads=1))
    moved = afresh.solve({"before": Task("full", train[:0], rotated(test))})
    assert moved["before"].equals(solved["before"])


def test_a_fit_starts_from_the_pretrained_weights_whatever_ran_before(tiny, giveaway):
    items, answers = views.items(giveaway[:96], "full", 0)
    fit = FineTune(Checkpoint.find(tiny["choice"]), items, answers, items, **SETTINGS, seed=0)
    first, other, again = (job.run()["losses"] for job in (fit, replace(fit, seed=1), fit))
    assert first[-1] < first[0]
    assert first.tolist() == again.tolist() != other.tolist()


def test_only_the_passage_is_cut_and_equally_for_all_options(tokenizer):
    item = views.Item("fishing weaving mining tourism " * 9, "What is", ("slate", "a b c d e"))
    short, long = (
        tokenizer.convert_ids_to_tokens(option["input_ids"])
        for option in batches.encode(tokenizer, item, 14)
    )
    start = ["<s>", "fishing", "weaving", "mining", "</s>", "</s>", "What", "is"]
    assert short == [*start, "slate", "</s>"]
    assert (long[:8], len(long)) == (start, 14)
    with pytest.raises(HeurlibError, match="Raise max_tokens"):
        batches.encode(tokenizer, item, 10)


def test_a_prompt_loses_only_the_end_of_its_passage(tokenizer):
    item = views.Item("fishing " * 200, "What is", ("slate", "weaving mining"))
    (prompt,) = reading.prompts(tokenizer, item, 40)
    words = tokenizer.convert_ids_to_tokens(prompt.ids)
    assert len(words) == 40 and "What" in words[prompt.question]
    assert set(words[prompt.passage]) == {"fishing"}
    assert [words[text] for text in prompt.texts] == [["slate"], ["weaving", "mining"]]
    assert [words[option][1] for option in prompt.options] == ["A", "B"]
    with pytest.raises(HeurlibError, match="Raise max_tokens"):
        reading.prompts(tokenizer, item, 20)


def test_matches_tell_copied_words_from_new_ones(tokenizer):
    item = views.Item("fishing weaving", "What is", ("weaving", "slate fishing", "What", ""))
    (prompt,) = reading.prompts(tokenizer, item, 64)
    embeddings = np.random.default_rng(0).normal(size=(len(tokenizer), 500))
    found = reading.matches(embeddings[prompt.ids], prompt)
    expected = [[1, 1, 1, 0, 0, 0], [0.5, 0, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1], [0] * 6]
    assert found == pytest.approx(np.array(expected), abs=0.35)
    (bare,) = reading.prompts(tokenizer, replace(item, passage=""), 64)
    assert not reading.matches(embeddings[bare.ids], bare)[:, :3].any()


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_readings_in_less_precision_and_with_more_options_than_letters(tiny, precision):
    item = views.Item("fishing weaving", "What is", tuple(f"slate {n}" for n in range(30)))
    exact = reading.Reading(Checkpoint.find(tiny["t5"]), "float32", 512, item)
    expected, found = (
        job.run()["features"] for job in (exact, replace(exact, precision=precision))
    )
    assert found.shape == (30, 1 + MATCH_COLUMNS + 32)
    assert 0.99 < np.corrcoef(expected.ravel(), found.ravel())[0, 1] < 1


def test_batches_hold_each_item_once_and_little_padding():
    lengths = np.random.default_rng(0).integers(20, 400, 500)
    plan = batches.by_length(
        [[{"input_ids": [0] * n}] for n in lengths], 8, np.random.default_rng(0)
    )
    assert sorted(at for batch in plan for at in batch) == list(range(500))
    assert sum(lengths[batch].max() * len(batch) for batch in plan) < 1.1 * lengths.sum()


def test_with_two_options_the_head_is_logistic_regression_on_their_difference():
    rng = np.random.default_rng(0)
    options = rng.normal(size=(900, 2, 4)).astype(np.float32)
    difference = options[:, 1] - options[:, 0]
    answers = (difference @ [0.5, 2, -1, 0] + rng.logistic(size=900) > 0).astype(int)
    fit = HeadFit(tuple(options[:600]), tuple(answers[:600]), tuple(options[600:]), 1e-6, 1e-6)
    reference = LogisticRegression(C=1e9, fit_intercept=False).fit(difference[:600], answers[:600])
    assert (fit.run()["chosen"] == reference.predict(difference[600:])).mean() > 0.99


def test_each_distinct_passage_is_tagged_once_and_to_its_end(tiny, demo, tmp_path):
    short = demo.examples.passage[0]
    long = " ".join([short] * 12)
    found = entities.count_entities(
        pd.Series([short, long, short, ""]), tiny["tagger"], Runner(tmp_path)
    )
    assert len(list(tmp_path.iterdir())) == 3
    assert found[""] == 0 < found[short]
    assert len(long.split()) > 700 and found[long] > 9 * found[short]


def test_a_changed_model_folder_is_another_checkpoint(tiny, tmp_path):
    folder = shutil.copytree(tiny["choice"], tmp_path / "model")
    before = Checkpoint.find(str(folder))
    with (folder / "model.safetensors").open("r+b") as weights:
        weights.seek(-4, 2)
        weights.write(b"\1\2\3\4")
    assert Checkpoint.find(str(folder)) != before
    with pytest.raises(HeurlibError, match="same copy"):
        before.load("AutoModelForMultipleChoice")


def test_each_missing_prerequisite_has_a_message_with_its_remedy(tmp_path, monkeypatch):
    tasks = {"a": Task("full", toy.toy_examples(), toy.toy_examples())}
    gpu = Transformer(profile="gpu", runner=Runner(tmp_path))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    with pytest.raises(HeurlibError, match=r"No CUDA GPU.*--profile cpu"):
        gpu.solve(tasks)
    with pytest.raises(HeurlibError, match=r"'nobody/nothing'.*give its folder"):
        replace(gpu, device="cpu", model="nobody/nothing").solve(tasks)
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    with pytest.raises(HeurlibError, match=r"extra 'models'.*make models"):
        gpu.solve(tasks)


@pytest.mark.parametrize(
    "change",
    [
        {"profile": "cpu"},
        {"model": "other"},
        {"epochs": 3},
        {"batch_size": 8},
        {"learning_rate": 1e-4},
        {"max_tokens": 256},
    ],
)
def test_only_the_defaults_of_the_gpu_profile_are_the_papers_setup(change, tmp_path):
    declared = declared_parameters(places.shipped_notebooks() / "05_generalization.ipynb")
    names = ["model", "epochs", "batch_size", "learning_rate", "max_tokens"]
    papers = Transformer(profile="gpu", runner=Runner(tmp_path), **{n: declared[n] for n in names})
    assert papers == Transformer(profile="gpu", runner=Runner(tmp_path))
    assert papers.is_papers and papers.batch_size == 1
    assert not replace(papers, **change).is_papers


def test_no_kernel_is_ever_taken_from_the_hub(tiny, monkeypatch):
    asked = []
    monkeypatch.setattr(
        transformers.PreTrainedModel, "set_use_kernels", lambda _, use, *more: asked.append(use)
    )
    Checkpoint.find(tiny["choice"]).load("AutoModelForMultipleChoice")
    assert asked == [False]


def test_the_tagger_and_the_encoder_go_to_the_best_device(tiny, tmp_path, monkeypatch):
    # Torch's `meta` device stands in for a card: a result that is there cannot be read back.
    monkeypatch.setattr(hardware, "best_device", lambda: "meta")
    with pytest.raises((RuntimeError, NotImplementedError), match="meta"):
        phrases.embed_by_encoder(["slate"], tiny["choice"], Runner(tmp_path))
    tagger = entities._tagger.__wrapped__(Checkpoint.find(tiny["tagger"]))
    assert tagger.model.device.type == "meta"


def test_a_card_that_torch_cannot_use_leaves_the_work_on_the_processor(monkeypatch):
    def no_code(*_, **__):
        raise RuntimeError("no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_code)
    assert hardware.best_device() == "cpu"


def test_the_oldest_releases_that_make_tests_are_those_that_we_allow():
    texts = {
        name: (ROOT / name).read_text()
        for name in ("Makefile", "pyproject.toml", "environment.yml")
    }
    tested = dict(re.findall(r"OLDEST_(\w+) := (.+)", texts["Makefile"]))
    assert f'"torch>={tested["TORCH"]},' in texts["pyproject.toml"]
    assert f"pytorch>={tested['TORCH']}," in texts["environment.yml"]
    assert f'"transformers>={tested["TRANSFORMERS"]}"' in texts["pyproject.toml"]
