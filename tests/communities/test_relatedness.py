import bz2
import io
import tarfile

import numpy as np
import pandas as pd
import pytest

from heurlib import HeurlibError
from heurlib.communities import algorithms, evaluation, index
from heurlib.data import corpus, demo_raters


def page(title, text="", extra="<ns>0</ns>"):
    return f"<page><title>{title}</title>{extra}<revision><text>{text}</text></revision></page>"


DUMP = (
    '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">'
    + page(
        "Boat",
        "{{stub}} A '''boat''' has [[oar]]s and [[Canvas#Use|sheets]]. [[File:x.png|thumb|zebra]]",
    )
    + page("Oar", "Wood for a [[Boat|skiff]].")
    + page("Sail", "Cloth for a [[boat]] and a [[missing page]].")
    + page("Canvas", "#REDIRECT [[Sail]]", '<ns>0</ns><redirect title="Sail"/>')
    + page("Talk:Boat", "chatter", "<ns>1</ns>")
    + "</mediawiki>"
)


@pytest.fixture
def dump(tmp_path):
    (tmp_path / "wiki.xml.bz2").write_bytes(bz2.compress(DUMP.encode()))
    return tmp_path / "wiki.xml.bz2"


def test_a_dump_gives_text_links_redirects_and_anchors(dump):
    built = index.build_index(corpus.read_mediawiki(dump))
    assert built.titles == ["Boat", "Oar", "Sail"]
    assert built.links.toarray().tolist() == [[0, 1, 1], [1, 0, 0], [1, 0, 0]]
    assert not {"stub", "zebra", "chatter"} & set(built.vocabulary)
    wikipedia = algorithms.Wikipedia(built)
    meant = {
        phrase: built.titles[wikipedia.articles(phrase, 1)[0][0]]
        for phrase in ("canvas", "skiff", "Sheets")
    }
    assert meant == {"canvas": "Sail", "skiff": "Boat", "Sheets": "Sail"}


def test_a_broken_dump_is_named(dump):
    dump.write_bytes(dump.read_bytes()[:-20])
    with pytest.raises(HeurlibError, match="cannot be read as a MediaWiki"):
        list(corpus.read_mediawiki(dump))


def test_the_index_is_cached_until_the_corpus_changes(dump, tmp_path):
    built = index.cached_index(corpus.read_mediawiki, [dump], tmp_path)
    again = index.cached_index(lambda _: pytest.fail("read again"), [dump], tmp_path)
    assert (again.names, (again.counts != built.counts).nnz) == (built.names, 0)
    dump.write_bytes(bz2.compress(DUMP.replace("Oar", "Paddle").encode()))
    assert "Paddle" in index.cached_index(corpus.read_mediawiki, [dump], tmp_path).titles


def test_wikispeedia_from_its_archives(tmp_path):
    head = "#copyright\n\nTitle\n\n2007 Schools Wikipedia Selection. Related subjects: X\nY\n\n"
    members = {
        "g/links.tsv": "# note\n\nCaf%C3%A9\tTea_cup\n",
        "t/Caf%C3%A9.txt": f'{head}Body. Retrieved from " x"',
    }
    for name, text in members.items():
        with tarfile.open(tmp_path / f"{name[0]}.tar.gz", "w:gz") as archive:
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    (article,) = corpus.read_wikispeedia(tmp_path / "g.tar.gz", tmp_path / "t.tar.gz")
    assert (article.title, article.text.split(), article.links) == (
        "Café",
        ["Title", "Body."],
        (("Tea cup", ""),),
    )


def test_link_overlap_and_esa_worked_out_on_paper():
    links = {"A": "", "B": "", "C": "AB", "D": "A", "E": "A", "F": "B", "G": "", "H": ""}
    texts = {"A": "red blue", "B": "red", "C": "blue"}
    articles = (
        corpus.Article(t, texts.get(t, "filler"), tuple((x, "") for x in own))
        for t, own in links.items()
    )
    wikipedia = algorithms.Wikipedia(index.build_index(articles))
    distance = np.log(3 / 1) / np.log(8 / 2)
    assert wikipedia.link_relatedness(np.array([0]), np.array([1])).item() == pytest.approx(
        (1 - distance) / 2
    )
    found = wikipedia.esa([("red", "blue"), ("red", "unheard")], [1, 8])
    assert found.loc[0].tolist() == pytest.approx([0, 0.5 / 1.5])
    assert found.loc[1].isna().all() and wikipedia.milne_witten([("red", "unheard")]).isna().all(
        axis=None
    )


def test_the_algorithms_recover_the_demos_hidden_space():
    truth = demo_raters.true_relatedness(0).set_index("item_id").truth[:150]
    wikipedia = algorithms.Wikipedia(index.build_index(demo_raters.simulate_encyclopedia(0)))
    pairs = [tuple(item.split(" / ")) for item in truth.index]
    scores = {"milne_witten": wikipedia.milne_witten(pairs), "esa": wikipedia.esa(pairs)}
    predicted = evaluation.out_of_fold(
        {n: s.set_axis(truth.index) for n, s in scores.items()}, truth, 0
    )
    assert (predicted.corrwith(truth, method="spearman") > 0.7).all()


def test_a_prediction_never_depends_on_its_own_gold_value():
    rng = np.random.default_rng(0)
    scores = {name: pd.DataFrame(rng.normal(size=(40, 3))) for name in ("milne_witten", "esa")}
    gold = pd.Series(rng.normal(size=40))
    before, after = (
        evaluation.out_of_fold(scores, g, 0) for g in (gold, gold.mask(gold.index == 7, 99))
    )
    assert before.loc[7].equals(after.loc[7]) and not before.equals(after)


def test_the_paired_test_tells_a_matching_gold_standard_from_a_reversed_one():
    gold = pd.Series(np.arange(30.0))
    predicted = gold.to_frame("x")
    (row,) = evaluation.performance_gaps(
        (predicted, predicted), (gold, -gold), resamples=100, seed=0
    ).itertuples()
    assert row.estimate == pytest.approx(2) and row.p < 0.001
