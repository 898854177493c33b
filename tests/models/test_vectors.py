import zipfile

import numpy as np
import pandas as pd
import pytest

from heurlib import HeurlibError
from heurlib.data import toy, word_vectors
from heurlib.models import lexical, vectors
from heurlib.models.runner import Runner

TEXT = "4 2\nmill 3 4 \nunused 1 1\nMill 9 9\nice 0 -2\n"


def load(source, tmp_path):
    found = vectors.load_word_vectors(
        str(source), [toy.toy_examples()], Runner(tmp_path / "fits"), 0
    )
    return {word: vector.tolist() for word, vector in found.items()}


def zipped(path, text=TEXT):
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("words.vec", text)
    return path


EXPECTED = {"mill": pytest.approx([0.6, 0.8]), "ice": [0, -1]}


@pytest.mark.parametrize(
    "text", [TEXT, TEXT[4:], "\ufeff" + TEXT.replace("\n", "\r\n\r\n"), TEXT.replace(" ", "\t")]
)
def test_only_the_words_needed_are_kept(tmp_path, text):
    (tmp_path / "a.vec").write_text(text, "utf-8")
    assert load(tmp_path / "a.vec", tmp_path) == EXPECTED
    assert load(zipped(tmp_path / "a.vec.ZIP", text), tmp_path) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("0 -2", "0,5 2"), "line 5"),
        (TEXT.replace("3 4", "3 4 5"), "line 2"),
        (TEXT.replace("3 4", "3 nan"), "line 2"),
        (TEXT[:14], "ends after 1 of its 4 words"),
        ("", "no word of the study"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "a.vec").write_text(text)
    with pytest.raises(HeurlibError, match=message):
        load(tmp_path / "a.vec", tmp_path)


def test_the_crawl_vectors_come_through_the_registry(tmp_path, monkeypatch):
    monkeypatch.setenv("HEURLIB_DATA", str(tmp_path))
    with pytest.raises(HeurlibError, match="-p vectors train"):
        load("crawl", tmp_path)
    path = zipped(tmp_path / word_vectors.CRAWL.file)
    assert load("crawl", tmp_path) == EXPECTED
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(HeurlibError, match="cannot be read"):
        load("crawl", tmp_path)


def test_similarity_features_worked_out_on_paper():
    unit = {"a": np.array([1.0, 0]), "b": np.array([0, 1.0]), "c": np.array([0.6, 0.8])}
    example = {"example_id": "e", "passage": "a b", "question": "c", "answer": 0}
    found = lexical.option_features(pd.DataFrame([example | {"options": ["a x", "x"]}]), unit)
    assert found.iloc[:, -3:].to_numpy() == pytest.approx(np.array([[1.6 / 2, 0, 0.6], [0, 0, 0]]))


def test_training_is_repeatable_and_follows_the_seed(fasttext, demo):
    job = vectors.TrainVectors(tuple(demo.examples.passage[:30]), ("fishing", "unheard-of"), 0)
    first, again = job.run()["vectors"], job.run()["vectors"]
    assert np.isfinite(first).all() and first.any(axis=1).all()
    assert np.array_equal(first, again)
    assert not np.array_equal(
        first, vectors.TrainVectors(job.passages, job.vocabulary, 1).run()["vectors"]
    )


def test_a_binary_model_has_a_vector_for_every_word(fasttext, demo, tmp_path):
    (tmp_path / "text").write_text("\n".join(demo.examples.passage[:10]))
    # With 11 threads fastText initialises the whole of a small matrix.
    options = {"dim": 8, "epoch": 1, "bucket": 1000, "thread": 11, "verbose": 0}
    model = fasttext.train_unsupervised(str(tmp_path / "text"), **options)
    model.save_model(str(tmp_path / "a.bin"))
    expected = model.get_word_vector("mill")
    assert load(tmp_path / "a.bin", tmp_path)["mill"] == pytest.approx(
        expected / np.linalg.norm(expected)
    )
    (tmp_path / "b.bin").write_text(TEXT)
    with pytest.raises(HeurlibError, match="not a fastText"):
        load(tmp_path / "b.bin", tmp_path)
