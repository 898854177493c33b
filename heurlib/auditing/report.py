"""The audit's report. It shows the top of long lists, so that it opens quickly at any size."""

import pandas as pd

from heurlib.auditing import evidence
from heurlib.auditing.score import Scores
from heurlib.inputs.examples.reader import Upload
from heurlib.report import account, pages, verdict_words

_ANNOTATORS_SHOWN = 200
_FLAGS_SHOWN = 25
_PASTES_SHOWN = 100
_RELIABLE = 0.7
VERDICTS = list(verdict_words.WORDS)


def verdict_counts(annotators: pd.DataFrame) -> dict[str, int]:
    return dict(annotators.verdict.value_counts().reindex(VERDICTS, fill_value=0).to_dict())


def caution(scores: Scores) -> str:
    """What must be read before any verdict, if the score is too noisy to act on."""
    reliability = scores.reliability.reliability.iloc[-1]
    if reliability >= _RELIABLE or not scores.scored:
        return ""
    known = (
        f"is {reliability:.2f}, under {_RELIABLE}" if reliability == reliability else "is unknown"
    )
    return (
        f"The score is too unreliable to act on: its reliability {known}. Collect more examples "
        "per annotator."
    )


def _pastes(examples: pd.DataFrame) -> pd.DataFrame:
    """The examples with a paste. Those from outside the passage come first."""
    if "pasted_share" not in examples:
        return examples[:0]
    rows = examples[examples.pasted_share > 0]
    return rows.sort_values(
        ["pasted_from_elsewhere", "pasted_share"], ascending=False, kind="stable"
    )


def pasting(examples: pd.DataFrame) -> str:
    """What was seen of pasting, in a sentence."""
    if (rows := _pastes(examples)).empty:
        return ""
    where = "The file does not tell from where."
    if rows.pasted_from_elsewhere.notna().any():
        where = f"In {rows.pasted_from_elsewhere.sum():,} of them it is not from the passage."
    return (
        f"Text was pasted into {len(rows):,} examples, by {rows.annotator_id.nunique():,} "
        f"annotators. {where}"
    )


def render(
    upload: Upload,
    scores: Scores,
    annotators: pd.DataFrame,
    reasons: dict[str, list[str]],
    solvability: pd.DataFrame,
    split_cost: pd.DataFrame,
    *,
    per_example: pd.DataFrame,
    accuracies: pd.DataFrame,
    giveaways: pd.DataFrame,
    notes: list[str],
    min_examples: int,
) -> str:
    """The report as HTML that can stand in a page or in a notebook."""
    unjudged_last = (annotators.verdict == "too_few").argsort(kind="stable")
    shown = annotators.iloc[unjudged_last[:_ANNOTATORS_SHOWN]]
    flags = shown[shown.verdict == "high"][:_FLAGS_SHOWN]
    ends = pd.concat([shown.score_low, shown.score_high, pd.Series([-0.5, 0.5])])
    return pages.render(
        "auditing",
        "audit.html.j2",
        source=upload.table.name,
        examples=len(upload.examples),
        total=len(annotators),
        counts=verdict_counts(annotators),
        caution=caution(scores),
        pasting=pasting(per_example),
        pastes=_pastes(per_example)[:_PASTES_SHOWN].astype(object).to_dict("records"),
        accuracies=accuracies,
        giveaways=giveaways.to_dict("records"),
        understood=upload.understood,
        notes=[
            *upload.table.notes,
            *notes,
            *(f"{name} is {why}." for name, why in scores.skipped.items()),
        ],
        left_out=account.left_out_lines(upload.left_out),
        scored=scores.scored,
        annotators=shown.to_dict("records"),
        scale=(ends.min(), ends.max() - ends.min()),
        flags=[
            (row, reasons[name], evidence.exhibits(upload.examples, scores.combined, name))
            for name, row in zip(flags.annotator_id, flags.to_dict("records"), strict=True)
        ],
        solvability=solvability.to_dict("records"),
        reliability=scores.reliability.to_dict("records"),
        decided=scores.decided.dropna().to_dict(),
        splits=split_cost.to_dict("records"),
        min_examples=min_examples,
    )
