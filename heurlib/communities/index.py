"""A corpus as sparse matrices: words by article, links between articles, and names for articles."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from itertools import count
from pathlib import Path

import numpy as np
import Stemmer
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from tqdm import tqdm

from heurlib import places
from heurlib.data import corpus
from heurlib.data.corpus import Article
from heurlib.errors import HeurlibError
from heurlib.models.cache import Arrays, Cache

_WORD = re.compile(r"[^\W\d_]+")
_stem = cache(Stemmer.Stemmer("english").stemWord)
_LEAD_WORDS = 120
_LISTS, _MATRICES = ("titles", "leads", "vocabulary", "names"), ("counts", "links", "senses")


def terms(text: str) -> list[str]:
    """The words of a text, in lower case and stemmed."""
    return [_stem(word) for word in _WORD.findall(text.lower())]


@dataclass(frozen=True)
class Index:
    """`counts` is terms by articles, `links` from by to, and `senses` names by articles."""

    titles: list[str]
    leads: list[str]
    vocabulary: list[str]
    names: list[str]
    counts: sparse.csr_array
    links: sparse.csr_array
    senses: sparse.csr_array


def _matrix(cells: Counter[tuple[int, int]], shape: tuple[int, int]) -> sparse.csr_array:
    where = tuple(np.array(list(cells), dtype=np.int32).reshape(-1, 2).T)
    return sparse.csr_array((list(cells.values()), where), shape=shape, dtype=np.float32)


def _stems_of(tokens: Collection[str]) -> tuple[list[str], sparse.csr_array]:
    """The stems in these tokens, without stop words, and how often each token holds each stem."""
    stems, cells = dict[str, int](), Counter[tuple[int, int]]()
    for at, token in enumerate(tokens):
        for word in _WORD.findall(token):
            if word not in ENGLISH_STOP_WORDS:
                cells[at, stems.setdefault(_stem(word), len(stems))] += 1
    return list(stems), _matrix(cells, (len(tokens), len(stems)))


def build_index(articles: Iterable[Article]) -> Index:
    """An `Index` of the articles' stemmed words, links and names, for `Wikipedia` to use."""
    titles, leads, redirects = [], [], {}
    # Tokens are split at spaces and numbered as they come. Each distinct one is stemmed only once.
    tokens = defaultdict[str, int](count().__next__)
    columns, values, ends = array("i"), array("f"), array("q", [0])
    outgoing, anchors = [], Counter[tuple[str, str]]()
    for article in articles:
        if article.redirect:
            redirects[article.title] = article.redirect
            continue
        used = Counter(article.text.lower().split())
        columns.extend(map(tokens.__getitem__, used))
        values.extend(used.values())
        ends.append(len(columns))
        titles.append(article.title)
        leads.append(" ".join(_WORD.findall(article.text[:4000].lower())[:_LEAD_WORDS]))
        outgoing.append({target for target, _ in article.links})
        anchors.update((anchor or target, target) for target, anchor in article.links)
    vocabulary, stems = _stems_of(tokens)
    if len(titles) < 2 or not vocabulary:
        raise HeurlibError(
            "The corpus has fewer than two articles with text. Is it a pages-articles dump?"
        )
    place = {title: at for at, title in enumerate(titles)}
    place |= {old: place[new] for old, new in redirects.items() if new in place}
    links = Counter(
        {(at, place[t]): 1 for at, targets in enumerate(outgoing) for t in targets if t in place}
    )
    # Each title and redirect counts as one use of a name for its article, as does each link.
    anchors.update((title, title) for title in place)
    names, senses = dict[str, int](), Counter[tuple[int, int]]()
    for (anchor, target), uses in anchors.items():
        if target in place and (name := " ".join(terms(anchor.partition(" (")[0]))):
            senses[names.setdefault(name, len(names)), place[target]] += uses
    counts = sparse.csr_array((values, columns, ends), shape=(len(titles), len(tokens))) @ stems
    linked = _matrix(links, (len(titles), len(titles)))
    named = _matrix(senses, (len(names), len(titles)))
    return Index(titles, leads, vocabulary, list(names), counts.T.tocsr(), linked, named)


def _packed(index: Index) -> Arrays:
    """The index as plain arrays, because loading a pickle from a shared folder could run code."""
    packed = {name: "\n".join(getattr(index, name)).encode() for name in _LISTS}
    for name in _MATRICES:
        sparse.save_npz(file := BytesIO(), getattr(index, name), compressed=False)
        packed[name] = file.getvalue()
    return {name: np.frombuffer(content, np.uint8) for name, content in packed.items()}


def _unpacked(arrays: Arrays) -> Index:
    lists = (arrays[name].tobytes().decode().split("\n") for name in _LISTS)
    return Index(*lists, *(sparse.load_npz(BytesIO(arrays[name].data)) for name in _MATRICES))


def cached_index(read: Callable[..., Iterable[Article]], files: list[Path], folder: Path) -> Index:
    """The index of `read(*files)`, built again only when those files or this code change."""
    files = [places.resolve(file) for file in files]
    digests = map(places.sha256, [*files, Path(__file__), Path(corpus.__file__)])
    store, name = Cache(folder), "index-" + "".join(digest[:16] for digest in digests)
    if (arrays := store.get(name)) is not None:
        return _unpacked(arrays)
    index = build_index(
        tqdm(read(*files), "  indexing", unit=" articles", delay=60, mininterval=20)
    )
    store.put(name, _packed(index))
    return index
