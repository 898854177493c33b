"""Kernels that are forked from a process which has already imported the big libraries.

Imports are most of a small notebook's time. The kernel, papermill and the notebook stay real, and
the tests of the wheel and of plain papermill start theirs in the usual way. Run as a module,
this is `heurlib`.
"""

import gc
import multiprocessing
import os
import runpy
import sys
import time
from pathlib import Path
from unittest.mock import patch

from PIL import Image

_forks = multiprocessing.get_context("forkserver")
# Nothing of Hugging Face's is here, because it reads the environment when it is imported.
_forks.set_forkserver_preload(
    [
        *("heurlib.runs.step", "ipykernel.kernelapp", "matplotlib.backends.backend_pdf"),
        *("fontTools.subset", "sklearn.linear_model", "sklearn.model_selection", "torch._dynamo"),
    ]
)


def _save_blanks(_, png, pdf, **__):
    Image.new("1", (1, 1)).save(png)
    pdf.write_bytes(b"%PDF")


def _be_a_kernel(command, env, cwd):
    gc.freeze()  # a search for garbage would copy every page that the fork shares
    gc.set_threshold(100_000)
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    # Drawing takes longer than the analysis, so figures are only built unless a test asks for more.
    if "png" not in (formats := env.get("TEST_DRAWS", "")):
        patch("heurlib.report.plots.save", _save_blanks).start()
    elif "pdf" not in formats:
        stand_in = lambda _, file, **__: Path(file).write_bytes(b"%PDF")  # noqa: E731
        patch("matplotlib.backends.backend_pdf.FigureCanvasPdf.print_pdf", stand_in).start()
    sys.argv = command[command.index("-m") + 1 :]
    runpy.run_module(sys.argv[0], run_name="__main__")


class _Forked:
    """As much of a `Popen` as jupyter_client uses."""

    stdin = stdout = stderr = None

    def __init__(self, command, env, cwd=None, **_):
        arguments = (command, dict(env), cwd or Path.cwd())
        self._process = _forks.Process(target=_be_a_kernel, args=arguments)
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill
        # The kernel's whole group is killed in the end, so it must first have left ours.
        while os.getpgid(self.pid) != self.pid:
            time.sleep(0.005)

    def poll(self):
        return self._process.exitcode

    def wait(self):
        self._process.join()
        return self._process.exitcode


def warm_kernels():
    return patch("jupyter_client.provisioning.local_provisioner.launch_kernel", _Forked)


if __name__ == "__main__":
    from heurlib import cli

    with warm_kernels():
        cli.main()
