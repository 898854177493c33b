"""Designs for the `cpu` profile's head, compared on the baseline questions alone.

Each draw trains on 365 questions, about the size of one of table 2's arms, and tests on the others,
whose passages differ. The study's own questions are never read. The readings are cached.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from heurlib import places
from heurlib.analysis import positive_control
from heurlib.heuristics.splits import Split
from heurlib.models import hardware, settings, views
from heurlib.models.checkpoints import Checkpoint
from heurlib.models.head import HeadFit
from heurlib.models.reading import Reading
from heurlib.models.runner import Runner
from heurlib.runs.studies import load_study

TRAINING_SIZE = 365
# The penalties of the token matches and of the encoder state. A huge one leaves the matches out.
DESIGNS = {
    "without token matches": (1e7, 3000),
    "without them, penalised less": (1e7, 300),
    "with them (the profile's)": (HeadFit.match_penalty, HeadFit.state_penalty),
}


def answer_is_longest(questions: pd.DataFrame) -> pd.Series:
    """A second shortcut, which the control in notebook 05 does not use."""
    lengths = [np.array([len(option.split()) for option in row]) for row in questions.options]
    holds = [(row >= row[at]).sum() == 1 for row, at in zip(lengths, questions.answer, strict=True)]
    return pd.Series(holds, questions.example_id)


def draw_split(questions: pd.DataFrame, seed: int) -> Split:
    passage, passages = pd.factorize(questions.passage)
    place = np.random.default_rng(seed).permutation(len(passages))[passage]
    train = questions.iloc[np.argsort(place, kind="stable")[:TRAINING_SIZE]]
    test = questions[~questions.passage.isin(train.passage)]
    return Split(tuple(train.example_id), tuple(test.example_id))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=20)
    draws = parser.parse_args().draws
    questions = load_study("paper").training
    items, answers = views.items(questions, "full", 0)
    checkpoint, precision = (
        Checkpoint.find(settings.PROFILES["cpu"]["model"]),
        hardware.cpu_precision(),
    )
    jobs = [Reading(checkpoint, precision, settings.PAPERS_MAX_TOKENS, item) for item in items]
    readings = Runner(places.download_cache() / "fits").run(jobs, "reading", small=True)
    features = pd.Series([reading["features"] for reading in readings], questions.example_id)
    right = pd.Series(answers, questions.example_id)
    shortcuts = {
        "most copied": positive_control.answer_is_most_copied(questions),
        "longest": answer_is_longest(questions),
    }

    def accuracy(split: Split, penalties: tuple[float, float]) -> float:
        train, test = list(split.train), list(split.test)
        fit = HeadFit(
            tuple(features[train]), tuple(right[train]), tuple(features[test]), *penalties
        )
        return 100 * float(np.mean(fit.run()["chosen"] == right[test]))

    rows = []
    for seed in range(draws):
        split, arm = draw_split(questions, seed), ("baseline", "heuristic", 0)
        planted = {
            name: positive_control.plant_shortcut({arm: split}, holds, [1.0], seed)[1.0][arm]
            for name, holds in shortcuts.items()
        }
        # As few distinct questions as under the first shortcut, but with no shortcut in them.
        distinct = split.train[: len(set(planted["most copied"].train))]
        planted["repeats alone"] = replace(split, train=tuple(np.resize(distinct, TRAINING_SIZE)))
        for design, penalties in DESIGNS.items():
            plain = accuracy(split, penalties)
            losses = {name: accuracy(other, penalties) - plain for name, other in planted.items()}
            rows.append({"design": design, "accuracy": plain} | losses)
    print(f"Accuracy in {precision}, and its change under each planting, over {draws} draws:")
    print(pd.DataFrame(rows).groupby("design", sort=False).mean().round(1).to_string())


if __name__ == "__main__":
    main()
