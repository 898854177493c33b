"""The audit of a labelling job: estimate, judge the annotators, estimate again without some."""

import logging
from pathlib import Path

import pandas as pd

from heurlib.auditing import labellers
from heurlib.auditing.report import VERDICTS, verdict_counts
from heurlib.auditing.result import LabellingAudit
from heurlib.errors import HeurlibError
from heurlib.inputs.files import values
from heurlib.inputs.judgements import scales
from heurlib.inputs.judgements.reader import Judgements
from heurlib.report import account, pages

_log = logging.getLogger("heurlib")
_ANNOTATORS_SHOWN, _ITEMS_SHOWN = 200, 25


def _can_be_checked(rows: pd.DataFrame, gold: pd.Series) -> bool:
    return bool(rows.item_id.duplicated().any() or rows.item_id.isin(gold.index).any())


def _effect(items: pd.DataFrame, flagged: int, plain_way: str) -> list[str]:
    lines = [
        f"Of {len(items):,} labels, {items.differs_majority.sum():,} differ from the "
        f"{plain_way}, and {items.majority.isna().sum():,} more settle a tie."
    ]
    if flagged:
        lines.append(
            f"Without the annotators marked high, {items.differs_without_flagged.sum():,} would "
            f"change, and {items.without_flagged.isna().sum():,} items would have no label."
        )
    return lines


def audit_labels(
    read: Judgements,
    gold: pd.Series,
    *,
    min_labels: int,
    seed: int,
    inputs: list[Path],
    side_files: list[Path],
) -> LabellingAudit:
    left_out = read.table.rows_left_out(read.annotator_column)
    left_out["annotator_id"] = [text.strip() for text in values.texts(left_out.annotator_id)]
    labels = read.rows.drop(columns=["community", "repeat"]).reset_index(drop=True)
    upload = labellers.LabelsUpload(
        labels, gold, read.reading, read.reading.width(labels.label), left_out
    )
    notes = [*read.table.notes, *(f"Gold: {account.side_note(side)}" for side in read.side_files)]
    classes = read.reading.labels if read.reading.is_classes else ()
    if len(classes) > 2 and all(map(scales.is_number, classes)):
        notes.append("The numbers are taken as classes. If ordered, give --scale.")
    understood = {
        "job": "labelling, in which several people label the same items"
    } | read.understood
    item_count, people = labels.item_id.nunique(), labels.annotator_id.nunique()
    kept = f"{len(labels):,} labels of {item_count:,} items, by {people:,} annotators."
    _log.info(account.printed(understood, notes, f"Kept: {kept}", left_out))
    rows = labels.sort_values(["annotator_id", "order"], kind="stable")
    if not _can_be_checked(rows, upload.gold):
        raise HeurlibError(
            "Nothing can be estimated: no item has two labels, and there is no gold. Have some "
            "items labelled again by other people, or give gold labels with --gold FILE."
        )
    if len(upload.reading.labels) == 1:
        raise HeurlibError(
            f"Nothing can be estimated: every label is '{upload.reading.labels[0]}'."
        )
    _log.info("[2/5] Estimating the labels")
    found = labellers.estimate(upload, rows)
    _log.info("[3/5] Judging the annotators")
    annotators = labellers.annotator_table(upload, found, min_labels, seed)
    flagged = annotators.annotator_id[annotators.verdict == "high"]
    _log.info("[4/5] Estimating without those marked high")
    rest, without = rows[~rows.annotator_id.isin(flagged)], found.items.label
    if len(flagged):
        without = labellers.estimate(upload, rest).items.label if len(rest) else without[:0]
    items = labellers.item_table(upload, found, without)

    plain_way = "plain vote" if upload.reading.is_classes else "plain mean"
    counts, effect = verdict_counts(annotators), _effect(items, len(flagged), plain_way)
    by_verdict = annotators.verdict.map(VERDICTS.index).argsort(kind="stable")
    html = pages.render(
        "auditing",
        "labelling.html.j2",
        source=read.table.name,
        kept=kept,
        counts=counts,
        measure=annotators.columns[2],
        width=upload.width,
        min_labels=min_labels,
        has_gold=len(upload.gold) > 0,
        understood=understood,
        notes=notes,
        left_out=account.left_out_lines(upload.left_out),
        annotators=annotators.iloc[by_verdict[:_ANNOTATORS_SHOWN]].to_dict("records"),
        total=len(annotators),
        doubtful=items[~items.is_gold][:_ITEMS_SHOWN].to_dict("records"),
        effect=effect,
        plain_way=plain_way,
    )
    tally = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())
    summary = (
        f"A labelling job: {len(rows):,} labels ({len(upload.left_out):,} left out) by "
        f"{len(annotators):,} annotators: {tally}."
    )
    return LabellingAudit(
        annotators,
        items,
        left_out=upload.left_out,
        side_rows_left_out=account.side_rows_left_out(read.side_files),
        _inputs=inputs,
        _side_files=side_files,
        _summary="\n".join([summary, *effect]),
        _html=html,
    )
