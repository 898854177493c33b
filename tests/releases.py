"""The released commits, as fixtures."""

import io
import os
import subprocess
import tarfile

import pytest
from commands import ROOT

# Every released commit. Add one here when it is released.
RELEASES = ["b1644c0", "fa61330"]


@pytest.fixture(scope="session", params=RELEASES)
def release(request, tmp_path_factory):
    """A folder with the library and the notebooks of a release, taken from git's history."""
    command = ["git", "archive", request.param, "heurlib", "notebooks", "reports/paper/tables"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        reason = f"this clone lacks the released commit {request.param}: run git fetch --unshallow"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    folder = tmp_path_factory.mktemp("release") / request.param
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder
