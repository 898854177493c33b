"""The rule that gives each claim its verdict."""

import pandas as pd
import pytest

from heurlib.report import claims
from heurlib.runs import sweep

FOR, OPEN = (0.5, 0.3, 0.7, 0.001), (0.2, -0.2, 0.6, 0.3)
OPPOSITE, TINY, FLAT = (-0.5, -0.7, -0.3, 0.001), (0.0, -0.05, 0.05, 0.9), (0.0, 0.0, 0.0, 1.0)


def verdict(claim, *rows, **options):
    names = ["crt3", "crt7"][: len(rows)]
    estimates = pd.DataFrame(list(rows), names, ["estimate", "ci_low", "ci_high", "p"])
    return claims.judge(claim, estimates, **options)["verdict"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([FOR, FOR], "holds"),
        ([FOR, OPEN], "partly"),
        ([OPEN, OPEN], "cannot_tell"),
        ([OPPOSITE, OPEN], "does_not_hold"),
        ([TINY], "does_not_hold"),  # it falls short of the paper's 0.52
        ([FLAT], "cannot_tell"),
        ([(0.3, 0.01, 0.6, 0.04), OPEN], "cannot_tell"),  # q is 0.08
        ([], "not_run"),
    ],
)
def test_a_claim_of_an_effect(rows, expected):
    assert verdict("cb.reflection", *rows) == expected


def test_finding_nothing_shows_no_absence_of_an_effect():
    verdicts = [verdict("cb.no_influencers", row) for row in (OPEN, TINY, FOR, FLAT)]
    assert verdicts == ["cannot_tell", "holds", "does_not_hold", "cannot_tell"]


def test_a_method_that_fails_its_control_gives_no_verdict():
    assert verdict("cb.reflection", FOR, can_tell=False) == "cannot_tell"


def test_every_published_effect_exists_and_has_its_claims_sign():
    for claim in claims.CLAIMS.values():
        assert all(claim.sign * effect > 0 for effect in claim.papers_effects.values())


def test_a_sweep_names_the_choice_that_changes_a_verdict():
    rows = [
        (k, seed, "x", "", "A claim.", "holds" if k == "25" else "partly", "<b>", "")
        for k in ("10", "25")
        for seed in "01"
    ]
    results = pd.DataFrame(rows, columns=["percentile", "seed", *claims.COLUMNS])
    assert sweep.survival(results).depends_on.item() == "percentile"
    assert "<b>" not in sweep.page(results, "demo")
