"""The collected work as files for `audit`, `compare` and `run --study`, under pseudonyms."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from heurlib.collect.store import Store
from heurlib.collect.tasks.reflection import scored_answers
from heurlib.collect.tasks.writing import written_examples
from heurlib.communities import survey
from heurlib.report import tables

Names = Mapping[int, str]


def examples(store: Store, names: Names) -> pd.DataFrame:
    rows = pd.DataFrame(
        [{"annotator_id": names[a.participant]} | example for a, example in written_examples(store)]
    )
    if rows.empty:
        return rows
    # Answers are written as A to D, because a number might count from 0 or from 1.
    return rows.assign(
        answer=rows.answer.map("ABCD".__getitem__), order=rows.groupby("annotator_id").cumcount()
    )


def _reflection(store: Store, names: Names) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The answers, and the share right per test. A test with an unclear answer has no score yet."""
    answers = pd.DataFrame(scored_answers(store))
    if answers.empty:
        return answers, answers
    answers["annotator_id"] = answers.participant.map(names)
    right = answers.assign(
        score=(answers.outcome == "correct").astype(float).mask(answers.outcome == "unclear")
    )
    numerical = right[right.test == "numerical"]
    tests = {
        "crt3": numerical[numerical.place < 3],
        "crt7": numerical,
        "verbal": right[right.test == "verbal"],
    }
    scores = pd.concat(
        {
            name: items.groupby("annotator_id").score.mean(skipna=False)
            for name, items in tests.items()
        },
        names=["test"],
    )
    return answers[
        ["annotator_id", "test", "place", "typed", "outcome"]
    ], scores.dropna().reset_index()


def _skims(store: Store, names: Names) -> pd.DataFrame:
    rows = [
        {"example_id": a.item, "participant": names[a.participant]} | (a.answer or {})
        for a in store.answered("skimming")
    ]
    return pd.DataFrame(rows, columns=["example_id", "participant", "chosen", "correct"])


def _labels(store: Store, names: Names) -> pd.DataFrame:
    rows = [
        (a.item, names[a.participant], dimension, label)
        for a in store.answered("labelling")
        for dimension, labels in (a.answer or {}).items()
        for label in labels
    ]
    return pd.DataFrame(rows, columns=["example_id", "participant", "dimension", "label"])


def _survey(store: Store, names: Names) -> dict[str, pd.DataFrame]:
    pages = store.answered("survey")
    rows = [
        (
            names[a.participant],
            f"{pair['first']} / {pair['second']}",
            pair["kind"],
            pair["field"],
            rating,
        )
        for a in pages
        for pair, rating in zip(
            a.content.get("pairs", []), (a.answer or {}).get("ratings", []), strict=True
        )
    ]
    if not rows:
        return {}
    answers = pd.DataFrame(rows, columns=["rater_id", "item_id", "kind", "field", "rating"]).astype(
        {"rating": float}
    )
    finished = {a.participant for a in pages if a.content.get("last")}
    raters = pd.DataFrame(
        {"rater_id": names[a.participant], "finished": a.participant in finished} | (a.answer or {})
        for a in pages
        if a.item == "background"
    )
    ratings, ledger = survey.clean_survey(answers, raters.assign(is_turker=~raters.is_scholar))
    return {
        "ratings": ratings.replace({"community": {"turker": "crowd"}}),
        "survey_ledger": ledger,
        "survey_answers": answers,
        "survey_raters": raters.assign(fields=raters.fields.str.join(";")),
    }


def _first_judge(rows: pd.DataFrame, written: pd.DataFrame) -> pd.DataFrame:
    """What the first participant said of each question that was written in this study."""
    first = rows.participant == rows.groupby("example_id").participant.transform("first")
    return rows[first & rows.example_id.isin(written.get("example_id", []))].drop(
        columns="participant"
    )


def write(store: Store, folder: Path) -> list[str]:
    """Write each table that has rows, and return the files' names."""
    names = {person.number: person.pseudonym for person in store.participants()}
    written, skims, labels = examples(store, names), _skims(store, names), _labels(store, names)
    answers, scores = _reflection(store, names)
    files = {
        "reflection_answers": answers,
        "skimming": skims,
        "labels": labels,
        **_survey(store, names),
    }
    if len(written):
        # JSON keeps the text exactly, which a CSV that is safe to open cannot.
        written.to_json(folder / "examples.jsonl", orient="records", lines=True, force_ascii=False)
        files["examples.scores"] = (
            scores[scores.annotator_id.isin(written.annotator_id)] if len(scores) else scores
        )
        files["examples.labels"] = _first_judge(labels, written)
        files["examples.predictions"] = (
            _first_judge(skims, written).drop(columns="chosen").assign(model="human")
        )
    for name, table in files.items():
        if len(table):
            tables.write_csv(table, folder / f"{name}.csv")
    return sorted(path.name for path in folder.iterdir())
