"""The audit's report. It shows the top of long lists, so that it opens quickly at any size."""

import pandas as pd

from heurlib.auditing import evidence
from heurlib.auditing.score import Scores
from heurlib.inputs import account
from heurlib.inputs.own_examples import Upload
from heurlib.report import pages

_ANNOTATORS_SHOWN = 200
_FLAGS_SHOWN = 25
VERDICTS = ["high", "unclear", "low", "too_few"]


def render(
    upload: Upload,
    scores: Scores,
    annotators: pd.DataFrame,
    reasons: dict[str, list[str]],
    solvability: pd.DataFrame,
    split_cost: pd.DataFrame,
    *,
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
        counts=annotators.verdict.value_counts().reindex(VERDICTS, fill_value=0).to_dict(),
        understood=upload.understood,
        notes=[*upload.table.notes, *notes],
        left_out=account.left_out_lines(upload.left_out),
        scored=scores.scored,
        skipped=scores.skipped,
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
