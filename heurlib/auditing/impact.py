"""How much more often biased models solve the flagged annotators' examples."""

import gc
from collections.abc import Iterator

import pandas as pd
from joblib import Parallel, delayed

from heurlib import stats
from heurlib.analysis import cross_validation
from heurlib.auditing.pooling import quarter

_RESAMPLES = 2000
_WORTH_A_PROCESS = 50_000
_MODELS_SEE = ["example_id", "annotator_id", "passage", "question", "options", "answer", "label"]


def collect_garbage_rarely() -> None:
    """For our own processes. A large file is millions of lists, which would be searched often."""
    gc.set_threshold(1_000_000)


def _solve_lexically(examples: pd.DataFrame, seed: int) -> dict[str, pd.Series]:
    if examples.annotator_id.nunique() < 2:
        return {}
    if "label" in examples:
        return {"written_text_only": cross_validation.written_text_only(examples, seed)}
    if not cross_validation.is_multiple_choice(examples):
        return {}
    return {"overlap": cross_validation.cross_validate_overlap(examples, seed).correct}


def start_solving(examples: pd.DataFrame, seed: int) -> Iterator[dict[str, pd.Series]]:
    """Yields, once, whether each lexical model that suits the task solves each `example_id`.

    For a large table the work starts now in another process, so that it runs beside the scoring.
    """
    processes = 2 if len(examples) > _WORTH_A_PROCESS else 1
    parallel = Parallel(processes, return_as="generator", initializer=collect_garbage_rarely)
    job = delayed(_solve_lexically)(examples.filter(_MODELS_SEE), seed)
    return (solved for solved in parallel([job]))


def on_splits(
    solved: pd.DataFrame, examples: pd.DataFrame, splits: dict[str, pd.Series]
) -> pd.DataFrame:
    """Each model's accuracy in percent, on all examples and on each split's test side."""
    if "label" in examples and examples.label.notna().any():
        commonest = examples.label.value_counts().index[0]
        solved = solved.assign(
            majority_class=(examples.label == commonest).where(examples.label.notna()).astype(float)
        )
    sides = {"all": solved} | {
        f"{name}_test": solved[side == "test"] for name, side in splits.items()
    }
    return (
        pd.DataFrame({name: 100 * rows.mean() for name, rows in sides.items()})
        .rename_axis("model")
        .reset_index()
    )


def gaps(
    solved: pd.DataFrame, writers: pd.Series, annotators: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """Percent solved in a group and outside it. An interval needs two annotators on each side."""
    ranked = annotators.index[(annotators.verdict != "too_few") & annotators.score.notna()]
    groups = {
        "verdict high": annotators.index[annotators.verdict == "high"],
        "top quarter by score": ranked[: quarter(len(ranked))],
    }
    estimates = {}
    shares = []
    for model, hits in solved.items():
        for group, members in groups.items():
            inside = writers.isin(members)
            sides = [writers[side & hits.notna()].nunique() for side in (inside, ~inside)]
            if min(sides):
                gap = stats.percent_gap(hits, writers, members, resamples=_RESAMPLES, seed=seed)
                blank = {} if min(sides) > 1 else dict.fromkeys(["ci_low", "ci_high"], float("nan"))
                estimates[model, group] = gap | blank
                shares.append((sides[0], 100 * hits[inside].mean(), 100 * hits[~inside].mean()))
    table = stats.estimates(["model", "group"], estimates)
    return table.join(pd.DataFrame(shares, columns=["annotators", "solved", "solved_in_rest"]))
