"""The papers' claims, and the one rule by which a run's estimates give each a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from heurlib import stats
from heurlib.errors import HeurlibError
from heurlib.report import prose, scorecard

COLUMNS = ["id", "paper", "claim", "verdict", "evidence", "notebook"]
_LEVEL = 0.05
# A correlation under this is negligible, by Cohen's convention.
_NEGLIGIBLE = 0.1
_ANSWERS = {
    "holds": "Yes: {}",
    "partly": "In part: the evidence is mixed on whether {}",
    "does_not_hold": "No: the evidence is against the claim that {}",
    "cannot_tell": "This run cannot tell whether {}",
}
CLAIM_RULE = (
    "A claim rests on one or more estimates, and predicts their sign. *q* is an estimate's "
    "two-sided p-value, adjusted for the other estimates of that claim. An estimate is **for** the "
    f"claim if it has that sign with q < {_LEVEL}. It is **against** the claim if it has the other "
    f"sign with q < {_LEVEL}, or else if its whole 95% interval falls short of the paper's effect. "
    "Where the claim is that there is no effect, an estimate is for it if its interval lies within "
    f"±{_NEGLIGIBLE}, and otherwise against it if q < {_LEVEL}. An interval of no width counts for "
    "nothing. A claim **holds** if all its estimates are for it, and holds **partly** if some "
    "are. If none is for it and some are against, it **does not hold**. Otherwise we **cannot "
    "tell**, as we cannot with a model that fails its positive control."
)


@dataclass(frozen=True)
class Claim:
    """`sign` is what the claim predicts of its estimates, and 0 if it says there is no effect.

    `published` gives the paper's effect for an estimate, as the id of a published number, or as
    two ids whose difference it is.
    """

    id: str
    notebook: str
    sentence: str
    measure: str
    sign: int
    digits: int = 2
    published: Mapping[str, str] = field(default_factory=dict)
    unless_numbers: str = "a figure, without numbers"

    @property
    def papers_effects(self) -> dict[str, float]:
        return {part: scorecard.effect(ids) for part, ids in self.published.items()}


_SOLVED_GAP = "Extra share of their questions that is solved, in points"
_LABEL_GAP = "Their share minus other writers', in points"
CLAIMS = {
    claim.id: claim
    for claim in (
        Claim(
            "cb.reflection",
            "03_crt_validation",
            "Annotators who take more shortcuts score lower on tests of reflection.",
            "Correlation of careful work with each test",
            sign=1,
            published={test: f"cb.fig1.pca.{test}" for test in ("crt3", "crt7", "verbal")},
        ),
        Claim(
            "cb.biased_models",
            "04_biased_models",
            "Questions by the most heuristic writers are easier for biased models.",
            _SOLVED_GAP,
            sign=1,
            digits=1,
        ),
        Claim(
            "cb.skimming",
            "04_biased_models",
            "Those questions are also easier for a person who only skims the passage.",
            _SOLVED_GAP,
            sign=1,
            digits=1,
        ),
        Claim(
            "cb.across_annotators",
            "04_biased_models",
            "The more shortcuts a writer takes, the better each biased model does.",
            "Correlation of careful work with each model's accuracy",
            sign=-1,
            published={
                model: f"cb.fig4.pca.{model}"
                for model in ("overlap", "no_passage", "no_question", "first_last")
            },
        ),
        Claim(
            "cb.other_domains",
            "04_biased_models",
            "Heuristic writers' questions are easier outside Wikipedia too.",
            _SOLVED_GAP,
            sign=1,
            digits=1,
        ),
        Claim(
            "cb.generalisation",
            "05_generalization",
            "A model trained on heuristic writers does worse on other writers' questions.",
            "Accuracy minus that after training on random writers, in points",
            sign=-1,
            digits=1,
            published={"common test set": "cb.table2.*.heuristic - cb.table2.*.random"},
        ),
        Claim(
            "cb.no_influencers",
            "06_influencers",
            "Shortcuts do not depend on the passage, or on how long a writer has worked.",
            "Correlation within writers",
            sign=0,
            unless_numbers="none of its correlations is significant",
        ),
        Claim(
            "cb.simpler_questions",
            "07_qualitative_analysis",
            "The most heuristic writers ask simpler questions, which match the passage's words.",
            _LABEL_GAP,
            sign=1,
            digits=1,
        ),
        Claim(
            "cb.invalid_questions",
            "07_qualitative_analysis",
            "The most heuristic writers ask fewer valid questions.",
            _LABEL_GAP,
            sign=-1,
            digits=1,
        ),
        Claim(
            "ts.level",
            "08_rater_communities",
            "Scholars rate specialist concepts as more related than crowd workers do, and experts "
            "higher still.",
            "Gap in mean rating, on a scale of 0 to 4",
            sign=1,
            published={
                "scholars over turkers": "ts.mean.specific.scholar - ts.mean.specific.turker",
                "experts over scholars": "ts.mean.specific.expert - ts.mean.specific.scholar",
            },
        ),
        Claim(
            "ts.ranking",
            "08_rater_communities",
            "Crowd workers rank those concepts more like other scholars than like experts.",
            "Turkers' Spearman correlation",
            sign=1,
            published={
                "with scholars minus with experts": "ts.consensus.specific.turker_scholar - "
                "ts.consensus.specific.turker_expert"
            },
        ),
        Claim(
            "ts.agreement",
            "08_rater_communities",
            "Experts agree with each other more than crowd workers do.",
            "Mean distance between two raters of a pair",
            sign=1,
            published={
                "turkers minus experts": "ts.inter_rater_mae.specific.turker - "
                "ts.inter_rater_mae.specific.expert"
            },
        ),
        Claim(
            "ts.algorithms",
            "09_relatedness_algorithms",
            "Algorithms score higher against crowd workers' gold standard than against experts'.",
            "Spearman with crowd workers minus that with experts",
            sign=1,
        ),
        Claim(
            "ts.psychology",
            "09_relatedness_algorithms",
            "On psychology, the ensemble does worse against experts than against crowd workers.",
            "Spearman with crowd workers minus that with experts",
            sign=1,
            published={"ensemble": "ts.psychology.ensemble.turker - ts.psychology.ensemble.expert"},
        ),
    )
}


def _side(claim: Claim, estimate: Any, papers: float) -> int:
    """1 for the claim, -1 against it, and 0 for neither. See `CLAIM_RULE`."""
    if not estimate.ci_high > estimate.ci_low:
        return 0
    is_clear = estimate.q < _LEVEL
    if not claim.sign:
        return 1 if max(-estimate.ci_low, estimate.ci_high) < _NEGLIGIBLE else -int(is_clear)
    if is_clear:
        return int(np.sign(claim.sign * estimate.estimate))
    farthest = max(claim.sign * estimate.ci_low, claim.sign * estimate.ci_high)
    return -int(farthest < claim.sign * papers)


def _verdict(sides: list[int]) -> str:
    if 1 in sides:
        return "holds" if set(sides) == {1} else "partly"
    return "does_not_hold" if -1 in sides else "cannot_tell"


def _effects(claim: Claim, estimates: pd.DataFrame, sides: list[int]) -> list[str]:
    """A line for each estimate. Many are summed up."""
    if len(estimates) > 4:
        low, high = (
            prose.number(end, claim.digits, signed=True)
            for end in estimates.estimate.agg(["min", "max"])
        )
        against = f"{sides.count(-1)} against it with q < {_LEVEL}"
        return [
            f"{len(sides)} estimates, from {low} to {high}",
            f"{sides.count(1)} for the claim, and {against}",
        ]
    return [
        f"{part}: {prose.interval(row, claim.digits, signed=True)}, {prose.p_value(row.q, 'q')}"
        for part, row in estimates.iterrows()
    ]


def judge(
    claim_id: str, estimates: pd.DataFrame, note: str = "", *, can_tell: bool = True
) -> dict[str, str]:
    """A claim's `verdict`, its `effects` a line each, and a `note`, from named estimates."""
    if claim_id not in CLAIMS:
        raise HeurlibError(f"There is no claim '{claim_id}'. The claims: {', '.join(CLAIMS)}.")
    if estimates.empty:
        return {"id": claim_id, "verdict": "not_run", "effects": "", "note": note}
    claim, estimates = CLAIMS[claim_id], estimates.assign(q=stats.adjusted(estimates.p))
    papers = claim.papers_effects
    sides = [_side(claim, row, papers.get(row.Index, np.nan)) for row in estimates.itertuples()]
    if claim.sign and ((estimates.ci_low * estimates.ci_high > 0) & (estimates.q >= _LEVEL)).any():
        note += " An interval that misses zero is not enough: q is the stricter test."
    return {
        "id": claim_id,
        "verdict": _verdict(sides) if can_tell else "cannot_tell",
        "effects": "\n".join(_effects(claim, estimates, sides)),
        "note": note.strip(),
    }


def in_words(claim_id: str, verdict: str) -> str:
    """The verdict as the one-sentence answer to a notebook's question."""
    sentence = CLAIMS[claim_id].sentence
    template = _ANSWERS.get(verdict, _ANSWERS["cannot_tell"])
    return template.format(sentence[0].lower() + sentence[1:])


def _reported(claim: Claim) -> str:
    effects = (prose.number(x, claim.digits, signed=True) for x in claim.papers_effects.values())
    return "; ".join(effects) or claim.unless_numbers


def _evidence(row: Mapping[str, str]) -> str:
    effects = "; ".join(row["effects"].splitlines())
    found = f"{row['measure']} ({effects}). {row['note']}" if effects else row["note"]
    return f"{found.strip()} The paper: {row['reported']}."


def table(judged: Mapping[str, Mapping[str, str]], unrun: Mapping[str, str]) -> pd.DataFrame:
    """A row per claim: `COLUMNS`, and the parts of its evidence, for a page to lay out.

    `unrun` says, by notebook, why it judged no claim.
    """
    rows = [
        {
            "id": claim.id,
            "paper": scorecard.PAPERS[claim.id[:2]],
            "claim": claim.sentence,
            "verdict": "not_run",
            "notebook": claim.notebook,
            "measure": claim.measure,
            "effects": "",
            "note": unrun.get(claim.notebook, "Its notebook has not run, or is out of date."),
            "reported": _reported(claim),
        }
        | dict(judged.get(claim.id, {}))
        for claim in CLAIMS.values()
    ]
    return pd.DataFrame(rows).assign(evidence=list(map(_evidence, rows)))
