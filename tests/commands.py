"""The `heurlib` command, run as a user would run it."""

import os
import subprocess
import sys
import threading
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer
from unittest.mock import patch

from heurlib import cli

ROOT = Path(__file__).parent.parent
FAST = ["-p", "resamples", 100]


def run_module(module, *arguments, cwd, data=None, **variables):
    # A data folder that does not exist keeps every test away from the real hosts.
    environment = os.environ | {"HEURLIB_DATA": str(data or cwd / "no-data")} | variables
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def heurlib(*arguments, **options):
    return run_module("heurlib", *arguments, **options)


def heurlib_here(*arguments, cwd, data=None):
    """The same in this process, which saves some seconds of imports."""
    status, out, err = 0, StringIO(), StringIO()
    variables = {"HEURLIB_DATA": str(data or cwd / "no-data")}
    with chdir(cwd), patch.dict(os.environ, variables), redirect_stdout(out), redirect_stderr(err):
        try:
            cli.main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())


def contents(folder, pattern="**/*"):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.glob(pattern)
        if path.is_file()
    }


@contextmanager
def watching_the_network():
    """Variables that send every request of a subprocess to a loopback proxy, and what it got."""
    requests = []

    class Refuses(StreamRequestHandler):
        def handle(self):
            requests.append(self.rfile.readline())
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")

    with TCPServer(("127.0.0.1", 0), Refuses) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{proxy.server_address[1]}"
        names = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "HF_ENDPOINT"]
        unset = dict.fromkeys(["no_proxy", "NO_PROXY", "HF_HUB_OFFLINE"], "")
        yield dict.fromkeys(names, address) | unset, requests
        proxy.shutdown()
