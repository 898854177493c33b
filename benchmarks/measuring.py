"""Time and peak memory of one `heurlib` command."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path


def time_command(command: str, data: Path, out: Path, rows: int, flags: Sequence[str] = ()) -> None:
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "heurlib", command, data, "--out", out, *flags]
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"heurlib {command} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{rows:,} simulated rows ({data.stat().st_size / 1e6:,.0f} MB): "
        f"{time.perf_counter() - started:.1f} s, {peak / 1e9:.2f} GB, "
        f"report {(out / 'report.html').stat().st_size / 1e3:.0f} kB",
        flush=True,
    )
