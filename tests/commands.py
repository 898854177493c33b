"""The `heurlib` command, run as a user would run it."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
FAST = ["-p", "resamples", 100]


def run_module(module, *arguments, cwd, data=None, **variables):
    # A data folder that does not exist keeps every test away from the real hosts.
    environment = os.environ | {"HEURLIB_DATA": str(data or cwd / "no-data")} | variables
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def heurlib(*arguments, **options):
    return run_module("heurlib", *arguments, **options)


def contents(folder, pattern="**/*"):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.glob(pattern)
        if path.is_file()
    }
