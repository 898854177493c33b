"""A simulated relatedness survey, and a small simulated encyclopedia about its concepts.

Each concept is a point in a hidden space. Raters and articles both see that space through noise.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import softmax

from heurlib.data.corpus import Article

_CONCEPTS = {
    "general": "river bread ladder candle harbour pencil garden violin market blanket engine "
    "island letter mirror forest kettle bridge wallet thunder saddle",
    "biology": "enzyme pollen neuron fungus habitat protein larva genome membrane parasite coral "
    "hormone embryo lichen plankton virus",
    "history": "treaty dynasty serfdom crusade empire guild famine charter colony rebellion "
    "archive monastery tariff suffrage siege plague",
    "psychology": "memory anxiety habit empathy attention trauma motive perception phobia grief "
    "persuasion temperament dream stigma attachment boredom",
}
_FIELDS = list(_CONCEPTS)[1:]
_CHECKS = {"sofa / couch": 4, "begin / start": 4, "spoon / eclipse": 0, "gravel / opinion": 0}
# How far each community's ratings of domain pairs are lowered, and how noisy they are.
_PLANTED = {"turker": (0.6, 1.0), "scholar": (0.2, 0.8), "expert": (0.0, 0.65)}


def _space(seed: int) -> pd.DataFrame:
    words = " ".join(_CONCEPTS.values()).split()
    points = np.random.default_rng([seed, 1]).normal(size=(len(words), 5))
    return pd.DataFrame(points / np.linalg.norm(points, axis=1, keepdims=True), words)


def true_relatedness(seed: int) -> pd.DataFrame:
    """Every pair within a field, in a random order, with its relatedness on 0 to 4."""
    space = _space(seed)
    rows = [
        (f"{a} / {b}", field, 2.3 + 2 * space.loc[a] @ space.loc[b])
        for field, words in _CONCEPTS.items()
        for a, b in combinations(words.split(), 2)
    ]
    return pd.DataFrame(rows, columns=["item_id", "field", "truth"]).sample(
        frac=1, random_state=seed
    )


def simulate_survey(seed: int = 0, strength: float = 1.0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A simulated survey's answers and raters, as `clean_survey` takes them.

    At `strength` 0, the communities rate alike.
    """
    rng, pairs = np.random.default_rng([seed, 2]), true_relatedness(seed).groupby("field").head(50)
    pairs["lay_view"] = rng.normal(0, 0.5, len(pairs))
    answers, raters = [], []
    for number in range(130):
        rater, is_turker = f"sim-rater-{number:03d}", number < 45
        fields = [] if is_turker or number % 5 > 2 else [_FIELDS[number % 3]]
        others = [field for field in rng.permutation(_FIELDS) if field not in fields]
        shares = {"general": 10} | dict.fromkeys([*fields, *others][:2], 25)
        shown = pd.concat(
            pairs[pairs.field == field].sample(n, random_state=rng) for field, n in shares.items()
        )
        shown = pd.concat([shown, shown.sample(5, random_state=rng)])
        harshness, careless, finished = (
            rng.normal(0, 0.25),
            rng.random() < 0.06,
            rng.random() > 0.05,
        )
        for pair in shown[: None if finished else 20].itertuples():
            community = "turker" if is_turker else "expert" if pair.field in fields else "scholar"
            lowered, noise = _PLANTED[community]
            felt = strength * (pair.field != "general")
            level = pair.truth - harshness + felt * (is_turker * pair.lay_view - lowered)
            rating = (
                rng.integers(5)
                if careless
                else np.clip(round(rng.normal(level, 0.8 + felt * (noise - 0.8))), 0, 4)
            )
            kind = "general" if pair.field == "general" else "specific"
            answers.append(
                (rater, pair.item_id, kind, pair.field, np.nan if rng.random() < 0.016 else rating)
            )
        for item, right in _CHECKS.items():
            kind = "related_check" if right else "unrelated_check"
            answers.append((rater, item, kind, "general", rng.integers(5) if careless else right))
        raters.append((rater, finished, is_turker, not is_turker or number < 3, fields))
    return (
        pd.DataFrame(answers, columns=["rater_id", "item_id", "kind", "field", "rating"]),
        pd.DataFrame(raters, columns=["rater_id", "finished", "is_turker", "is_scholar", "fields"]),
    )


def simulate_encyclopedia(seed: int = 0, size: int = 400) -> Iterator[Article]:
    """Yields simulated articles, which mention and link to the concepts that lie near them."""
    rng, space = np.random.default_rng([seed, 3]), _space(seed)
    points = np.vstack([space, rng.normal(size=(size - len(space), space.shape[1]))])
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    titles = [word.capitalize() for word in space.index] + [
        f"Entry {n}" for n in range(size - len(space))
    ]
    for title, point in zip(titles, points, strict=True):
        words = rng.choice(space.index, 25, p=softmax(2.5 * space.to_numpy() @ point))
        targets = rng.choice(titles, 8, replace=False, p=softmax(3 * points @ point))
        yield Article(
            title, " ".join([title, *words]), tuple((str(target), "") for target in targets)
        )
