"""A labelling job's two tables: the label to use for each item, and a verdict on each annotator."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import norm

from heurlib.auditing import pooling
from heurlib.errors import HeurlibError
from heurlib.inputs.judgements.scales import Reading
from heurlib.raters import shortcuts, skill
from heurlib.raters.aggregation import Consensus, Labels
from heurlib.raters.gold import GoldRule
from heurlib.raters.ordered import WeightedMeans

_MOST_CELLS = 60_000_000
_GUESSING = "No better than guessing: their labels do not follow the items."


@dataclass(frozen=True)
class Estimates:
    """`items` has `label` and `confidence`. `checked` is as `labelling.shortcuts` takes it."""

    items: pd.DataFrame
    checked: pd.DataFrame
    workers: pd.Index


@dataclass(frozen=True)
class LabelsUpload:
    """`labels` has `annotator_id`, `item_id`, `label` and `order`. `gold` has labels by item."""

    labels: pd.DataFrame
    gold: pd.Series
    reading: Reading
    width: float
    left_out: pd.DataFrame


def _rule(upload: LabelsUpload) -> GoldRule:
    return GoldRule(upload.labels.label, upload.reading.kind, upload.width, upload.width / 10)


def estimate(upload: LabelsUpload, rows: pd.DataFrame) -> Estimates:
    """From these of the upload's labels, which come in each annotator's working order."""
    item, items = pd.factorize(rows.item_id)
    worker, workers = pd.factorize(rows.annotator_id)
    gold, given, rule = (
        upload.gold.reindex(items).to_numpy(float),
        rows.label.to_numpy(float),
        _rule(upload),
    )
    if upload.reading.is_classes:
        classes = len(upload.reading.labels)
        if (len(items) + min(len(rows), len(workers) * classes)) * classes > _MOST_CELLS:
            raise HeurlibError(
                f"{len(items):,} items in {classes} classes are over the limit. Audit the job "
                "in parts."
            )
        labels = Labels(
            item, worker, given.astype(int), np.nan_to_num(gold, nan=-1).astype(int), classes
        )
        consensus = Consensus(labels)
        label, confidence = consensus.label.astype(float), consensus.confidence
        checked = skill.checks(labels, consensus.judge).assign(error=lambda c: 1 - c.right)
    else:
        means = WeightedMeans(item, worker, given, gold)
        label = np.where(rule.has_points & np.isnan(gold), means.mean.round(), means.mean)
        confidence = means.chance_within(label, rule.reach)
        checked = means.checks(worker, given)
    columns = {
        "label": label,
        "confidence": confidence,
        "n": np.bincount(item),
        "majority": rule.labels(item, given, len(items)),
    }
    return Estimates(
        pd.DataFrame(columns | {"is_gold": np.isfinite(gold)}, items), checked, workers
    )


def _errors(checked: pd.DataFrame, margin: float, min_labels: int, seed: int) -> pd.DataFrame:
    """On a scale: each worker's mean error, and the chance that it is `margin` over the median."""
    by_worker = checked.groupby("worker").error
    level = pooling.shrink(checked.error, checked.worker, pd.Index([]), seed)
    level = level.iloc[:, :3].set_axis(["error", "error_low", "error_high"], axis=1)
    if checked.error.nunique() < 2:
        level[:] = checked.error.iloc[0]
    judged = level[by_worker.size() >= min(min_labels, by_worker.size().max())]
    spread = (level.error_high - level.error_low) / (2 * norm.isf(0.025))
    of_median = 1.25 * spread[judged.index].median() / np.sqrt(len(judged))
    beyond = (level.error - judged.error.median() - margin) / (np.hypot(spread, of_median) + 1e-12)
    # Shrinking toward the pool has already allowed for luck.
    return level.clip(lower=0).assign(
        p_below=norm.cdf(beyond), p_luck=0.0, is_guessing=shortcuts.unrelated(checked)
    )


def annotator_table(
    upload: LabelsUpload, found: Estimates, min_labels: int, seed: int
) -> pd.DataFrame:
    """A row per annotator, the worst first. Those with no usable label are listed too."""
    reading, checked, margin = upload.reading, found.checked, skill.MARGIN * upload.width
    measure = "accuracy" if reading.is_classes else "error"
    if reading.is_classes:
        table = skill.accuracies(checked, min_labels, seed)
    else:
        table = _errors(checked, margin, min_labels, seed)
        checked = checked.assign(best=checked.best.round()) if _rule(upload).has_points else checked

    def name(label: float) -> str:
        return reading.labels[round(label)] if reading.labels else f"{label:g}"

    always, is_guessing = shortcuts.one_label(checked, name), table.is_guessing
    swapped = shortcuts.swapped(checked, name)
    explained = always.index.union(swapped.index)
    guessing = pd.Series(_GUESSING, table.index[is_guessing].difference(explained), dtype=str)
    habits = [
        always,
        guessing,
        swapped,
        shortcuts.long_runs(checked, name),
        shortcuts.fading(checked, margin),
    ]
    table["n_checked"] = checked.groupby("worker").size()
    has_enough = table.n_checked >= min_labels
    is_below = (table.p_below >= pooling.CONFIDENCE) & (table.p_luck < skill.BAD_LUCK)
    # Where one class is most of the data, ignoring the items costs little accuracy.
    ignores_items = table.index.isin(always.index) | is_guessing
    is_fine = 1 - table.p_below >= pooling.CONFIDENCE
    can_compare = has_enough.sum() > 2 or len(upload.gold) > 0
    table["verdict"] = np.select(
        [
            ~has_enough,
            can_compare & (is_below | ignores_items),
            can_compare & is_fine & (has_enough.sum() > 1),
        ],
        ["too_few", "high", "low"],
        "unclear",
    )
    median, form = table[measure][has_enough].median(), ".0%" if reading.is_classes else ".2f"
    level = table[measure][has_enough & is_below].map(
        lambda value: f"Their {measure} is {value:{form}}, against a median of {median:{form}}."
    )
    table["reasons"] = (
        pd.concat([level, *habits])
        .astype(str)
        .groupby(level=0)
        .agg(" ".join)
        .reindex(table.index)
        .where(has_enough)
    )

    n = upload.labels.annotator_id.value_counts()
    everyone = n.index.union(list(set(upload.left_out.annotator_id) - {""}))
    table = table.set_axis(found.workers[table.index]).reindex(everyone).assign(n=n)
    table = table.fillna({"n": 0, "n_checked": 0, "verdict": "too_few", "reasons": ""}).astype(
        {"n": int, "n_checked": int}
    )
    columns = [
        "n",
        measure,
        f"{measure}_low",
        f"{measure}_high",
        "verdict",
        "reasons",
        "n_checked",
        "p_below",
    ]
    table = table.sort_values(measure, ascending=reading.is_classes, kind="stable")
    return table[columns].rename_axis("annotator_id").reset_index()


def item_table(upload: LabelsUpload, found: Estimates, without_flagged: pd.Series) -> pd.DataFrame:
    """A row per item, the least sure first, with the labels that other ways would give it."""
    rule, items = _rule(upload), found.items.assign(without_flagged=without_flagged)
    for other in ("majority", "without_flagged"):
        items[f"differs_{other}"] = rule.differ(
            items.label.to_numpy(float), items[other].to_numpy(float)
        )
    labels = ["label", "majority", "without_flagged"]
    items = items.assign(**{name: upload.reading.named(items[name]) for name in labels})
    return (
        items.sort_values(["confidence", "n"], kind="stable").rename_axis("item_id").reset_index()
    )
