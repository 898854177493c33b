"""Simulated annotators with a planted propensity for shortcuts. No value here is real data."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from heurlib.data.demo_passages import Passage, write_passages
from heurlib.data.tables import LABELS, Study, working_order

_SHORTCUTS = ["rush", "be_brief", "answer_first", "use_edges", "copy"]
_OPENINGS = [
    "Going by the passage, which of these",
    "Taking the whole of the passage into account, which of these",
]
# Chance that a simulated solver is right: for a reworded question, and for a copied one.
_SOLVERS = {
    "overlap": (0.25, 0.75),
    "no_passage": (0.35, 0.45),
    "no_question": (0.45, 0.8),
    "first_last": (0.4, 0.7),
    "human": (0.7, 0.92),
}


def _write(passage: Passage, takes: dict[str, bool], rng: np.random.Generator) -> dict[str, Any]:
    """One example, by a writer who takes the given shortcuts this time."""
    last = len(passage.facts) - 1
    sentence = rng.choice([0, last]) if takes["use_edges"] else rng.integers(1, last)
    topic, (true, decoy, *unmentioned) = passage.facts[sentence]
    if takes["copy"]:
        question = topic.copied.format(place=passage.place)
        right, wrong = true[0], [value[0] for value in unmentioned]
    else:
        opening = "What" if takes["be_brief"] else rng.choice(_OPENINGS)
        question = f"{opening} {topic.reworded} on {passage.place}?"
        right, wrong = true[rng.integers(2)], [decoy[0], unmentioned[0][0], unmentioned[1][1]]
    answer = 0 if takes["answer_first"] else int(rng.integers(4))
    options = [str(option) for option in rng.permutation(wrong)]
    options.insert(answer, right)
    false_starts = "" if takes["be_brief"] else "no, " + "Backspace" * 4
    pace = 0.5 if takes["rush"] else 1.5
    return {
        "passage": passage.text,
        "question": question,
        "options": options,
        "answer": answer,
        "seconds": round(pace * (60 + len(passage.text.split())) * rng.lognormal(0, 0.3), 1),
        "keystrokes": f"{false_starts * rng.integers(4)}Shift{question}Tab{'Tab'.join(options)}",
        "copied": takes["copy"],
    }


def _collect(
    name: str, writers: int, passages: list[Passage], strength: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.Series]:
    """A pool's examples, and each writer's propensity."""
    ids = [f"{name}-{number:02d}" for number in range(1, writers + 1)]
    propensity = pd.Series(rng.normal(size=writers), index=ids)
    rows = []
    for annotator, shared in propensity.items():
        habits = 0.85 * shared + 0.5 * rng.normal(size=len(_SHORTCUTS))
        chances = expit(-0.9 + 1.6 * strength * habits)
        batches = rng.choice([1, 3, 5, 6], p=[0.12, 0.13, 0.6, 0.15])
        for index in rng.permutation(len(passages))[: 4 * batches]:
            takes = dict(zip(_SHORTCUTS, rng.random(len(chances)) < chances, strict=True))
            rows.append({"annotator_id": annotator} | _write(passages[index], takes, rng))
    examples = pd.DataFrame(rows)
    examples.insert(0, "example_id", [f"{name}-q{row:04d}" for row in range(1, len(rows) + 1)])
    return examples.assign(order=working_order), propensity


def _reflection(propensity: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    rows = []
    for annotator, value in propensity[rng.random(len(propensity)) < 0.9].items():
        right = rng.random(16) < expit(0.5 - 1.2 * value + 0.5 * rng.normal())
        # The first three of the seven numerical items are the short test.
        items = {"crt3": right[:3], "crt7": right[:7], "verbal": right[7:]}
        rows += [(annotator, test, answers.mean()) for test, answers in items.items()]
    return pd.DataFrame(rows, columns=["annotator_id", "test", "score"])


def _predictions(examples: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    solved = {
        model: rng.random(len(examples)) < np.where(examples.copied, easy, hard)
        for model, (hard, easy) in _SOLVERS.items()
    }
    wide = pd.DataFrame({"example_id": examples.example_id, **solved})
    return wide.melt("example_id", var_name="model", value_name="correct")


def _labels(examples: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    # Shares of each dimension's labels: for a reworded question, and for a copied one.
    shares = {
        "validity": ([0.96, 0.02, 0.01, 0.01], [0.88, 0.06, 0.03, 0.03]),
        "context": ([0.04, 0.36, 0.25, 0.25, 0.1], [0.8, 0.05, 0.03, 0.02, 0.1]),
        "comprehension": ([0.4, 0.4, *[0.04] * 5], [0.75, 0.05, *[0.04] * 5]),
    }
    rows = [
        (example_id, dimension, str(rng.choice(list(LABELS[dimension]), p=chances[copied])))
        for example_id, copied in zip(examples.example_id, examples.copied, strict=True)
        for dimension, chances in shares.items()
    ]
    return pd.DataFrame(rows, columns=["example_id", "dimension", "label"])


def _with_blemishes(examples: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Add what cleaning should find: lost logs, a tab left open, a repeat, a double submission."""
    examples = examples.copy()
    lost, phone, idle, repeated, twice = rng.choice(len(examples), 5, replace=False)
    examples.loc[lost, "keystrokes"] = ""
    examples.loc[phone, "keystrokes"] = "Unidentified" * 30
    examples.loc[idle, "seconds"] = 2400.0
    options, answer = list(examples.options[repeated]), examples.answer[repeated]
    options[answer - 1] = options[answer - 2]
    examples.at[repeated, "options"] = options
    again = examples.loc[[twice]].assign(example_id=examples.example_id[twice] + "-again")
    return pd.concat([examples, again], ignore_index=True)


def simulate(*, seed: int = 0, strength: float = 1.0, annotators: int = 64) -> Study:
    """A whole study. At `strength` 0 writers are alike and shortcuts make no question easier."""
    rng = np.random.default_rng(seed)
    passages = write_passages(300, rng)
    examples, propensity = _collect("sim", annotators, passages[:180], strength, rng)
    examples = _with_blemishes(examples, rng)
    examples["copied"] &= strength > 0
    training, _ = _collect("sim-train", 30, passages[180:240], strength, rng)
    other_domain, _ = _collect("sim-other", 30, passages[240:], strength, rng)
    unlogged = ["copied", "seconds", "keystrokes"]
    return Study(
        examples=examples.drop(columns="copied"),
        reflection=_reflection(propensity, rng),
        predictions=_predictions(examples, rng),
        labels=_labels(examples, rng),
        training=training.drop(columns=unlogged),
        other_domain=other_domain.drop(columns=unlogged),
        planted=propensity.rename_axis("annotator_id").reset_index(name="propensity"),
    )
