"""The audit of a writing job: score, test with biased models, split, report."""

import logging
from collections.abc import Mapping, Sequence

import pandas as pd

from heurlib.analysis.cross_validation import cross_validate_transformers
from heurlib.auditing import artefacts, evidence, impact, partition, report
from heurlib.auditing.result import Audit
from heurlib.auditing.score import Scores, score
from heurlib.errors import HeurlibError
from heurlib.heuristics.own import check_features
from heurlib.heuristics.records import Feature
from heurlib.inputs import side_files
from heurlib.inputs.examples import reader as own_examples
from heurlib.inputs.files import Source, paths
from heurlib.inputs.files.columns import listing
from heurlib.models.transformer import Transformer
from heurlib.report import account, verdict_words

_log = logging.getLogger("heurlib")
# The columns of the audit's own tables, beside those that start with solved_by_.
_TAKEN = (
    "annotator_id n pca score score_low score_high p_top_quarter verdict reasons "
    "example_id row file question example_score challenge_split random_split"
)


def _with_needed_columns(upload: own_examples.Upload, features: Sequence[Feature]) -> pd.DataFrame:
    """A user's feature may ask for any column of their table."""
    like_ours = [feature.name for feature in features if feature.name.startswith("solved_by_")]
    check_features(features, [*_TAKEN.split(), *like_ours])
    needed = {need for feature in features for need in feature.needs} - set(upload.examples)
    if unknown := sorted(needed - set(upload.table.cells)):
        there = listing(dict.fromkeys([*upload.examples, *upload.table.cells]))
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
        examples[["example_id"]],
        upload.table.located(upload.table.rows),
        examples[["annotator_id", "question"]],
        scores.measures.drop(columns=["example_id", "annotator_id"]),
        scores.combined.rename("example_score"),
        examples.annotator_id.map(scores.annotators.verdict).rename("verdict"),
        solved.add_prefix("solved_by_"),
        pd.DataFrame(splits, examples.index).add_suffix("_split"),
    ]
    table = pd.concat(parts, axis=1).reset_index(drop=True)
    if "pasted_share" in table:
        elsewhere = table.pop("pasted_from_elsewhere") if "pasted_from_elsewhere" in table else None
        place = table.columns.get_loc("pasted_share") + 1
        table.insert(place, "pasted_from_elsewhere", pd.Series(elsewhere, table.index, "boolean"))
    return table


def audit_writing(
    upload: own_examples.Upload,
    data: Source,
    *,
    features: Sequence[Feature],
    predictions: Source | None,
    transformer: Transformer | None,
    min_examples: int,
    seed: int,
) -> Audit:
    """`upload` was read from `data`."""
    examples, left_out = _with_needed_columns(upload, features), upload.left_out
    if predictions is None:
        predictions = side_files.beside(data, "predictions")
    sides = [] if predictions is None else [side_files.predictions(predictions, examples)]
    supplied = {
        f"your_{name}": rows.set_index("example_id").correct
        for side in sides
        for name, rows in side.rows.groupby("model")
    }
    notes = [f"Predictions: {account.side_note(side)}" for side in sides]
    kept = f"Kept: {len(examples):,} examples by {examples.annotator_id.nunique():,} annotators."
    _log.info(account.printed(upload.understood, [*upload.table.notes, *notes], kept, left_out))

    _log.info("[2/5] Scoring %s examples", f"{len(examples):,}")
    solving = impact.start_solving(examples, seed)
    scores = score(examples, features, min_examples=min_examples, seed=seed)
    reasons = evidence.reasons(scores, scores.annotators.index[scores.annotators.verdict == "high"])

    _log.info("[3/5] Splitting")
    splits = partition.both(examples, scores.annotators, seed)
    split_cost = partition.cost(examples, splits)

    _log.info("[4/5] Training biased models")
    (by_model,) = solving
    if transformer and "overlap" in by_model:
        by_model |= cross_validate_transformers(examples, transformer)
    elif transformer:
        notes.append("The transformers are skipped: they need options, answers and two annotators.")
    solved = pd.DataFrame(by_model | supplied, examples.example_id, dtype=float)
    solved = solved.set_axis(examples.index)
    solvability = impact.gaps(solved, examples.annotator_id, scores.annotators, seed)

    annotators = _annotator_table(upload, scores, reasons)
    per_example = _example_table(upload, scores, solved, splits)
    accuracies, giveaways = (
        impact.on_splits(solved, examples, splits),
        artefacts.giveaways(examples, seed),
    )
    html = report.render(
        upload,
        scores,
        annotators,
        reasons,
        solvability,
        split_cost,
        per_example=per_example,
        accuracies=accuracies,
        giveaways=giveaways,
        notes=notes,
        min_examples=min_examples,
    )
    counts = verdict_words.tally(report.verdict_counts(annotators))
    summary = (
        f"{len(examples):,} examples ({len(left_out):,} left out) "
        f"by {len(annotators):,} annotators: {counts}."
    )
    return Audit(
        annotators,
        per_example,
        solvability,
        scores.reliability,
        upload.table.original,
        accuracies,
        giveaways,
        left_out=left_out,
        side_rows_left_out=account.side_rows_left_out(sides),
        _inputs=paths(data),
        _side_files=paths(predictions),
        _summary="\n".join(
            filter(None, [summary, report.caution(scores), report.pasting(per_example)])
        ),
        _html=html,
    )
