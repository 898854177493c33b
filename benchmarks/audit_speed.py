"""Speed and memory of the audit.

`features` times the traces against plain Python on the paper's data. `scale` runs the whole command
on simulated CSV files of the given sizes, with five examples to a passage of 50 to 250 words.
"""

import argparse
import csv
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import reference_features
from measuring import time_command

from heurlib.heuristics.features import measure
from heurlib.heuristics.traces import trace
from heurlib.runs.studies import load_study


def time_features() -> None:
    examples = load_study("paper").examples
    records = examples.to_dict("records")
    expected = pd.DataFrame(reference_features.traces(records)).T
    pd.testing.assert_frame_equal(
        trace(measure(examples)), expected, check_like=True, check_names=False
    )
    plain = min(timeit.repeat(lambda: reference_features.traces(records), number=1, repeat=3))
    fast = min(timeit.repeat(lambda: trace(measure(examples)), number=1, repeat=10))
    each = 1e6 / len(examples)
    print(
        f"plain Python {plain * each:.0f} us an example, "
        f"heurlib {fast * each:.0f}: {plain / fast:.1f} times"
    )


def write_simulated(path: Path, rows: int, *, lopsided: bool) -> None:
    """Twenty examples to an annotator; if `lopsided`, one annotator wrote half of them all."""
    rng = np.random.default_rng(0)
    letters = rng.integers(97, 123, (50_000, 9), dtype=np.uint8)
    vocabulary = np.array(
        [bytes(row[: 2 + n % 8]).decode() for n, row in enumerate(letters)], dtype=object
    )
    stream = vocabulary[rng.zipf(1.2, 2_000_000) % len(vocabulary)].tolist()
    haste = rng.random(rows // 20 + 1)

    def some(count: int) -> list[str]:
        start = rng.integers(len(stream) - count)
        return stream[start : start + count]

    with path.open("w", newline="") as file:
        out = csv.writer(file)
        out.writerow(["worker", "passage", "question", *"ABCD", "answer", "seconds", "keystrokes"])
        for row in range(rows):
            if row % 5 == 0:
                words = some(rng.integers(50, 251))
                passage = " ".join(
                    " ".join(words[at : at + 20]).capitalize() + "."
                    for at in range(0, len(words), 20)
                )
            worker = 0 if lopsided and row % 2 else rng.integers(len(haste))
            hasty = rng.random() < haste[worker]
            texts = [words[:8], words[8:12]] if hasty else [some(12), some(4)]
            texts = [" ".join(text) for text in (*texts, some(4), some(4), some(4))]
            answer = rng.integers(4)
            texts[1], texts[1 + answer] = texts[1 + answer], texts[1]
            seconds = round(rng.lognormal(4.5 if hasty else 5.3, 0.5), 1)
            out.writerow(
                [f"w{worker}", passage, *texts, "ABCD"[answer], seconds, "Tab".join(texts)]
            )


def time_audit(rows: int, *, lopsided: bool) -> None:
    with TemporaryDirectory() as folder:
        data, out = Path(folder, "simulated.csv"), Path(folder, "audit")
        write_simulated(data, rows, lopsided=lopsided)
        time_command("audit", data, out, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["features", "scale"])
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--lopsided", action="store_true", help="one annotator wrote half")
    options = parser.parse_args()
    if options.what == "features":
        time_features()
    else:
        for rows in options.rows:
            time_audit(rows, lopsided=options.lopsided)


if __name__ == "__main__":
    main()
