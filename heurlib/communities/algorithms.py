"""Milne-Witten and Explicit Semantic Analysis. A pair that one cannot score is missing, not 0."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.preprocessing import normalize

from heurlib.communities.index import Index, terms
from heurlib.stats import Floats

Pairs = Sequence[tuple[str, str]]

# Each algorithm gives a column per value of its one setting.
ESA_CONCEPTS = (50, 100, 200, 400)
ARTICLES_PER_PHRASE = (1, 5, 20, 50, 100)
_BACKGROUND = 500
_ARTICLES_AT_ONCE = 2000


class Wikipedia:
    """The paper's two relatedness algorithms, `esa` and `milne_witten`, on an indexed corpus.

    Each returns a row per pair of phrases, and a column per value of its one setting.
    """

    def __init__(self, index: Index) -> None:
        self._index, self._size = index, len(index.titles)
        self._term = {term: at for at, term in enumerate(index.vocabulary)}
        self._name = {name: at for at, name in enumerate(index.names)}
        weights = index.counts.copy()
        weights.data = 1 + np.log(weights.data)
        rarity = np.log((1 + self._size) / np.diff(weights.indptr))
        self._tfidf = normalize(sparse.diags_array(rarity) @ weights, axis=0).tocsr()
        self._incoming = index.links.T.tocsr()
        linked = np.log((1 + self._size) / (1 + np.diff(self._incoming.indptr)))
        self._outgoing = normalize(index.links @ sparse.diags_array(linked))

    def _matches(self, phrase: str) -> Floats:
        """Each known word of the phrase against each article."""
        rows = [self._term[term] for term in terms(phrase) if term in self._term]
        return np.asarray(self._tfidf[rows].toarray())

    def esa(self, pairs: Pairs, counts: Sequence[int] = ESA_CONCEPTS) -> pd.DataFrame:
        """The cosine of two phrases' tf-idf weights, over the `count` best articles of each."""
        rows = []
        for pair in pairs:
            weights = [self._matches(phrase).sum(axis=0) for phrase in pair]
            places = [np.argsort(np.argsort(-w, kind="stable")) for w in weights]
            row = []
            for count in counts:
                a, b = (w * (place < count) for w, place in zip(weights, places, strict=True))
                size = np.linalg.norm(a) * np.linalg.norm(b)
                row.append(a @ b / size if size else np.nan)
            rows.append(row)
        return pd.DataFrame(rows, columns=list(counts))

    def articles(self, phrase: str, count: int) -> tuple[np.ndarray, Floats]:
        """Up to `count` articles that a phrase may mean, best first, with their weights.

        Titles, redirects and anchor texts come first, by how often the name means the article.
        A text search finds the rest, because a small corpus has no article for most phrases.
        """
        matches = self._matches(phrase)
        fit = matches.sum(axis=0) * (matches > 0).sum(axis=0)
        fit = fit / fit.max() if fit.any() else fit
        if (name := self._name.get(" ".join(terms(phrase)))) is not None:
            uses = self._index.senses[[name]].toarray()[0]
            fit = fit + 2 * uses / uses.sum()
        candidates = np.flatnonzero(fit)
        best = candidates[np.argsort(-fit[candidates], kind="stable")[:count]]
        return best, fit[best]

    def link_relatedness(self, a: np.ndarray, b: np.ndarray) -> Floats:
        """Between articles: the mean of the overlap of their incoming and of their outgoing links.

        The first is one minus the normalised Google distance, and the second a tf-idf cosine.
        """
        first, second = self._incoming[a], self._incoming[b]
        common = (first @ second.T).toarray()
        sizes = np.diff(first.indptr)[:, None], np.diff(second.indptr)[None, :]
        with np.errstate(divide="ignore", invalid="ignore"):
            distance = np.log(np.maximum(*sizes) / common) / np.log(self._size / np.minimum(*sizes))
        incoming = np.nan_to_num(1 - distance, nan=0).clip(0, 1)
        related = (incoming + (self._outgoing[a] @ self._outgoing[b].T).toarray()) / 2
        return np.where(a[:, None] == b[None, :], 1.0, related)

    def milne_witten(
        self, pairs: Pairs, counts: Sequence[int] = ARTICLES_PER_PHRASE
    ) -> pd.DataFrame:
        """Link relatedness, averaged over the `count` articles that each phrase may mean.

        Much-linked articles are related to everything, so this is a correlation: each side's
        relatedness to the corpus at large is taken off, and its relatedness to itself is 1.
        """
        at_large = np.linspace(0, self._size - 1, min(self._size, _BACKGROUND)).astype(int)
        usual = self.link_relatedness(at_large, at_large).mean()
        meant = {
            p: self.articles(p, max(counts)) for p in {phrase for pair in pairs for phrase in pair}
        }
        # Each article's mean relatedness to the corpus at large. Many phrases share an article.
        reach = np.zeros(self._size)
        needed = np.array(sorted({at for senses, _ in meant.values() for at in senses}), dtype=int)
        for some in np.array_split(needed, 1 + len(needed) // _ARTICLES_AT_ONCE):
            reach[some] = self.link_relatedness(some, at_large).mean(axis=1)

        def covariances(first: str, second: str) -> Floats:
            (a, u), (b, v) = meant[first], meant[second]
            if not len(a) or not len(b):
                return np.full(len(counts), np.nan)
            beyond = self.link_relatedness(a, b) - reach[a][:, None] - reach[b] + usual
            return np.array(
                [u[:k] @ beyond[:k, :k] @ v[:k] / (u[:k].sum() * v[:k].sum()) for k in counts]
            )

        variance = {phrase: covariances(phrase, phrase).clip(min=1e-9) for phrase in meant}
        rows = [covariances(a, b) / np.sqrt(variance[a] * variance[b]) for a, b in pairs]
        return pd.DataFrame(rows, columns=list(counts))


def cosines(pairs: Pairs, vectors: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """The cosine of each pair's two embeddings, a·b / (|a| |b|), as a table of one column.

    It is NaN if either phrase has no embedding.
    """
    unit = {p: np.asarray(v) / size for p, v in vectors.items() if (size := np.linalg.norm(v))}
    return pd.DataFrame(
        {0: [unit[a] @ unit[b] if {a, b} <= unit.keys() else np.nan for a, b in pairs]}
    )
