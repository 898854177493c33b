"""Cleaning a relatedness survey as the paper does."""

import numpy as np
import pandas as pd


def _passed(answers: pd.DataFrame) -> pd.Series:
    """Related validation pairs need 3 or more, and unrelated ones 2 or less.

    The paper gives no cut-offs, only that 94% of random guessers fail. Under these, 94.2% do.
    """
    checks = answers[answers.kind.isin(["related_check", "unrelated_check"])]
    right = (checks.rating >= 3).where(checks.kind == "related_check", checks.rating <= 2)
    return right.groupby(checks.rater_id).all()


def clean_survey(answers: pd.DataFrame, raters: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ratings with their `community` and `repeat`, and a ledger of the answers.

    `answers` has rater_id, item_id, kind, field and rating, in the order given; "don't know" is
    a missing rating. `raters` has rater_id, finished, is_turker, is_scholar and a list `fields`.
    """
    rows = answers.merge(raters, on="rater_id", validate="many_to_one")
    passed = rows.rater_id.map(_passed(answers)).eq(True)
    outcome = pd.Series("kept", rows.index).case_when(
        [
            (~rows.finished, "left out: survey not finished"),
            (~passed, "left out: failed a validation pair"),
            (rows.is_turker == rows.is_scholar, "left out: both turker and scholar, or neither"),
            (rows.kind.str.endswith("_check"), "left out: a validation pair"),
            (rows.rating.isna(), "left out: did not know a term"),
        ]
    )
    kept = rows[outcome == "kept"]
    # Expertise belongs to the rating: a biologist is an expert on biology and a scholar otherwise.
    expert = np.array(
        [field in fields for field, fields in zip(kept.field, kept.fields, strict=True)], bool
    )
    community = (
        pd.Series("scholar", kept.index).mask(expert, "expert").mask(kept.is_turker, "turker")
    )
    # A second showing is a repeat even if the first answer was "don't know".
    repeat = rows.duplicated(["rater_id", "item_id"])[kept.index]
    outcome[repeat.index[repeat]] = "kept for intra-rater agreement only: a repeat"
    ledger = rows.groupby(outcome.rename("outcome")).rater_id.agg(answers="size", raters="nunique")
    columns = ["rater_id", "item_id", "kind", "field", "rating"]
    return kept[columns].assign(community=community, repeat=repeat), ledger.reset_index()
