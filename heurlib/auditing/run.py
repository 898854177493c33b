"""`heurlib.audit`: read, score, test with biased models, split, report."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from heurlib import parameters, places
from heurlib.auditing import evidence, impact, partition, report
from heurlib.auditing.result import Audit
from heurlib.auditing.score import Scores, score
from heurlib.auditing.signals import UNTYPED
from heurlib.data import own_examples, side_files
from heurlib.data.files import Source, roles
from heurlib.errors import HeurlibError
from heurlib.heuristics.features import BY_NAME, Feature
from heurlib.models.checkpoints import check_profile
from heurlib.models.runner import Runner
from heurlib.models.transformer import Transformer

_log = logging.getLogger("heurlib")
_RESERVED = {
    *BY_NAME,
    UNTYPED.name,
    "n",
    "pca",
    "score",
    "verdict",
    "example_id",
    "annotator_id",
    "question",
    "row",
}
_MODEL_SETTINGS = [
    "model",
    "max_tokens",
    "precision",
    "device",
    "epochs",
    "batch_size",
    "learning_rate",
    "scheduler",
    "workers_per_gpu",
    "threads",
]


def _transformer(profile: str, seed: int, settings: Mapping[str, Any]) -> Transformer | None:
    parameters.check_names(settings, _MODEL_SETTINGS)
    parameters.check_values({"profile": profile, "seed": seed, **settings})
    check_profile(profile)
    own = dict(settings)
    machine = {n: own.pop(n) for n in ("scheduler", "workers_per_gpu", "threads") if n in own}
    runner = Runner(places.download_cache() / "fits", **machine)
    return (
        None
        if profile == "quick"
        else Transformer(profile=profile, runner=runner, seed=seed, **own)
    )


def _with_needed_columns(upload: own_examples.Upload, features: Sequence[Feature]) -> pd.DataFrame:
    """A user's feature may ask for any column of their table."""
    names = [feature.name for feature in features]
    for feature in features:
        if feature.name in _RESERVED or names.count(feature.name) > 1:
            raise HeurlibError(f"The name '{feature.name}' is taken. Give your feature another.")
        if feature.more_heuristic not in ("low", "high"):
            raise HeurlibError(f"more_heuristic of '{feature.name}' must be 'low' or 'high'.")
    needed = {need for feature in features for need in feature.needs} - set(upload.examples)
    if unknown := sorted(needed - set(upload.table.cells)):
        there = roles.listing(dict.fromkeys([*upload.examples, *upload.table.cells]))
        raise HeurlibError(f"A feature needs '{unknown[0]}', which is none of {there}.")
    return upload.examples.join(upload.table.cells[sorted(needed)])


def _annotator_table(
    upload: own_examples.Upload, scores: Scores, reasons: Mapping[str, list[str]]
) -> pd.DataFrame:
    """Those whose every row was left out are listed too."""
    unusable = sorted(set(upload.left_out.annotator_id) - {""} - set(scores.annotators.index))
    table = scores.annotators.reindex([*scores.annotators.index, *unusable])
    table = table.fillna({"n": 0, "verdict": "too_few"}).astype({"n": int})
    table["reasons"] = [" ".join(reasons.get(name, [])) for name in table.index]
    return table.rename_axis("annotator_id").reset_index()


def _example_table(
    upload: own_examples.Upload, scores: Scores, solved: pd.DataFrame, splits: dict[str, pd.Series]
) -> pd.DataFrame:
    examples = upload.examples
    parts = [
        examples[["example_id"]].assign(row=upload.table.rows),
        examples[["annotator_id", "question"]],
        scores.measures.drop(columns=["example_id", "annotator_id"]),
        scores.combined.rename("example_score"),
        examples.annotator_id.map(scores.annotators.verdict).rename("verdict"),
        solved.add_prefix("solved_by_"),
        pd.DataFrame(splits, examples.index).add_suffix("_split"),
    ]
    return pd.concat(parts, axis=1).reset_index(drop=True)


def audit(
    data: Source,
    *,
    columns: Mapping[str, str] | None = None,
    answers: int | str | None = None,
    features: Sequence[Feature] = (),
    predictions: Source | None = None,
    profile: str = "quick",
    model_settings: Mapping[str, Any] | None = None,
    min_examples: int = 5,
    seed: int = 0,
) -> Audit:
    """Say which annotators show signs of shortcuts, how sure that is, and what it did to the data.

    `data` is a DataFrame or a file. `columns` maps roles to its column names, where the usual
    names do not settle them. `answers` is 0, 1 or "text", for answers that could be read in
    several ways. `features` adds heuristics to the score, and `predictions` biased models to
    those of the `profile`. docs/audit.md has the details.
    """
    parameters.check_values({"min_examples": min_examples})
    transformer = _transformer(profile, seed, model_settings or {})
    _log.info("[1/5] Reading")
    upload = own_examples.read(data, columns, "" if answers is None else str(answers))
    examples, notes, own_models = _with_needed_columns(upload, features), [], {}
    if predictions is None:
        predictions = side_files.beside(data, "predictions")
    if predictions is not None:
        given, note = side_files.predictions(predictions, examples)
        own_models = {
            f"your_{name}": rows.set_index("example_id").correct
            for name, rows in given.groupby("model")
        }
        notes.append(f"Predictions: {note}")

    _log.info("[2/5] Scoring %s examples", f"{len(examples):,}")
    scores = score(examples, features, min_examples=min_examples, seed=seed)
    reasons = evidence.reasons(scores, scores.annotators.index[scores.annotators.verdict == "high"])

    _log.info("[3/5] Training biased models")
    by_model = impact.solve(examples, transformer, seed)
    if transformer and "no_question" not in by_model:
        notes.append("The transformers are skipped: they need options, answers and two annotators.")
    solved = pd.DataFrame(
        {
            m: examples.example_id.map(hits.astype(float))
            for m, hits in (by_model | own_models).items()
        },
        examples.index,
    )
    solvability = impact.gaps(solved, examples.annotator_id, scores.annotators, seed)

    _log.info("[4/5] Splitting")
    splits = partition.both(examples, scores.annotators, seed)
    left_out = upload.left_out
    annotators = _annotator_table(upload, scores, reasons)
    html = report.render(
        upload,
        scores,
        annotators,
        reasons,
        solvability,
        partition.cost(examples, splits),
        notes=notes,
        min_examples=min_examples,
    )
    counts = ", ".join(f"{(annotators.verdict == v).sum():,} {v}" for v in report.VERDICTS)
    summary = (
        f"{len(examples):,} examples ({len(left_out):,} left out) "
        f"by {len(annotators):,} annotators: {counts}."
    )
    return Audit(
        annotators,
        _example_table(upload, scores, solved, splits),
        solvability,
        scores.reliability,
        upload.table.own,
        left_out=left_out,
        _summary=summary,
        _html=html,
    )
