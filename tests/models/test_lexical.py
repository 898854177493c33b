import numpy as np
import pandas as pd
import pytest

from heurlib.models import lexical
from heurlib.models.choice import grade


def rotated(examples):
    options = examples.options.map(lambda options: [*options[1:], options[0]])
    return examples.assign(options=options, answer=(examples.answer - 1) % options.map(len))


def test_features_of_three_options():
    example = {
        "example_id": "e",
        "passage": "Red fox runs far",
        "question": "Who runs?",
        "answer": 0,
    }
    options = ["red FOX", "fox red", "a fox"]
    found = lexical.option_features(pd.DataFrame([example | {"options": options}]))
    assert found.is_span.tolist() == [True, False, False]
    assert found.all_words.tolist() == [True, True, False]
    assert found.share_of_words.tolist() == [1, 1, 0.5]
    assert found.log_length_gap.tolist() == pytest.approx([np.log(5)] * 3)


def test_moving_the_options_changes_no_result(demo):
    def run(training, examples):
        model = lexical.fit_overlap_model(lexical.option_features(training))
        return lexical.solve_by_overlap(model, examples, lexical.option_features(examples), 0)

    before, after = (
        run(demo.training, demo.examples),
        run(*map(rotated, (demo.training, demo.examples))),
    )
    assert before.tied.any()
    assert before.correct.equals(after.correct)
    assert not before.correct_if_first.equals(after.correct_if_first)


def test_a_tie_does_not_favour_the_first_option():
    ids = [str(number) for number in range(2000)]
    examples = pd.DataFrame({"example_id": ids, "question": ids, "options": [list("abcd")] * 2000})
    graded = grade(examples.assign(answer=0), np.zeros(2000 * 4), seed=0)
    assert graded.correct.mean() == pytest.approx(0.25, abs=0.03)
    assert graded.correct_if_first.all()
