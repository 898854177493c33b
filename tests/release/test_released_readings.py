"""Every file that a release read is read today, with the same people and counts."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from commands import ROOT

ENDINGS = {".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".xlsx", ".gz", ".zip"}
# What each release read wrongly. A name without a command stands for both.
BOTH_RELEASES = {
    "audit labels_called_result.csv": "it took the shown hypotheses for written ones",
    "labels_prodigy_spans.jsonl": "it passed over the spans, which were the work",
    "labels_vote_counts.csv": "it took the classes for people",
    "compare MWS353_": "it took each numbered column for a pool of one",
    "compare set1.tab": "it took each numbered column for a pool of one",
    "compare set2.tab": "it took each numbered column for a pool of one",
}
CORRECTED = {
    "b1644c0": BOTH_RELEASES
    | {
        "audit examples_stray_quotes.tsv": "a quotation mark swallowed 17 rows",
        "audit label_studio.csv": "it took the shown text for the written one",
        "audit mturk_empty_braces.csv": "it took {} for a question",
        "audit prodigy.jsonl": "it counted a skipped task",
        "audit ratings_item_unrecognised.csv": "it took ratings for written text",
        "audit raw_data.csv": "it took the rated comments for written text",
        "compare ratings_item_unrecognised.csv": "it took a long file for a wide one",
        "compare ratings_minus_one.csv": "it averaged a code for no answer",
        "compare ratings_none_is_a_level.csv": "it dropped the level None",
    },
    "fa61330": BOTH_RELEASES
    | {
        "audit labels_minus_99.csv": "it took a code for no answer for a class",
        "audit ratings_minus_one.csv": "it took a code for no answer for a class",
        "labels_minus_is_a_class.csv": "it dropped the class -",
        "labels_na_is_a_class.csv": "it dropped the class NA",
        "labels_two_questions.csv": "it dropped the second question as a repeat",
        "audit labels_studio_spans.json": "it took a span's text for a label",
        "compare labels_rater1_rater2.csv": "it took each rater for a pool of one",
    },
}


_KNOWN = defaultdict(dict)


def readings(folder, cases):
    """What the heurlib in `folder` makes of each case. None is read twice."""
    script = Path(__file__).with_name("reading.py").read_text("utf-8")
    new = [case for case in cases if case not in _KNOWN[folder]]
    done = subprocess.run([sys.executable, "-c", script, *new], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    _KNOWN[folder] |= json.loads(done.stdout)
    return _KNOWN[folder]


def test_what_a_release_read_is_read_alike_or_was_wrong(release, real_data):
    folders = [real_data, *(real_data.parent / name for name in ("cases", "samples"))]
    files = [path for folder in folders for path in sorted(folder.rglob("*"))]
    files = [path for path in files if path.suffix in ENDINGS and "wikispeedia" not in path.parts]
    cases = tuple(f"{command} {path}" for path in files for command in ("audit", "compare"))
    then = readings(release, cases)
    read = [case for case in cases if isinstance(then[case], dict)]
    assert len(read) > 5
    today = readings(ROOT, read)
    changed = {
        f"{case.split()[0]} {Path(case).name}": today[case]
        for case in read
        if then[case] != today[case]
    }
    excused = CORRECTED[release.name]
    assert {case: now for case, now in changed.items() if not any(map(case.count, excused))} == {}
