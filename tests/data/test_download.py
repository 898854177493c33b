import hashlib
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from heurlib import cli, places
from heurlib.data import downloads, registry
from heurlib.errors import DataUnavailableError

BODY = b"some published bytes\n" * 10_000


class Handler(BaseHTTPRequestHandler):
    """A path names a fault. With `-once`, only the first request meets it."""

    def do_GET(self):
        self.server.requests += 1
        fault = self.path[1:].removesuffix("-once")
        if self.path.endswith("-once") and self.server.requests > 1:
            fault = ""
        if fault == "dropped":
            return
        body = BODY.upper() if fault == "altered" else BODY
        self.send_response({"gone": 404, "busy": 503}.get(fault, 200))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100])
        if fault == "stalled":
            time.sleep(6)
        if fault != "broken":
            self.wfile.write(body[100:])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A loopback host, and an empty download cache in `tmp_path`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HEURLIB_DATA", raising=False)
    monkeypatch.setattr(places, "download_cache", lambda: tmp_path)
    monkeypatch.setattr(downloads, "_SECONDS_BETWEEN_TRIES", (0, 0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests = 0
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def source(server, path, file="set/file.txt"):
    url = f"http://127.0.0.1:{server.server_port}{path}"
    return registry.Source(file, hashlib.sha256(BODY).hexdigest(), url)


def test_a_file_is_downloaded_once_and_again_if_it_is_damaged(server):
    for _ in range(2):
        path = registry.locate(source(server, "/good"))
    assert (path.read_bytes(), server.requests) == (BODY, 1)
    path.write_bytes(b"damaged")
    assert registry.locate(source(server, "/good")).read_bytes() == BODY


@pytest.mark.parametrize(
    ("path", "cause", "tries"),
    [
        ("/altered", "wrong SHA-256", 1),
        ("/gone", "404", 1),
        ("/broken", "broke off", 4),
        ("/busy", "503", 4),
    ],
)
def test_a_bad_download_is_named_and_leaves_nothing(server, tmp_path, path, cause, tries):
    with pytest.raises(DataUnavailableError, match=f"{cause}.*HEURLIB_DATA"):
        registry.locate(source(server, path))
    assert server.requests == tries
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]


@pytest.mark.parametrize("path", ["/broken-once", "/busy-once", "/dropped-once"])
def test_a_passing_fault_is_outlasted(server, path, capsys):
    assert registry.locate(source(server, path)).read_bytes() == BODY
    assert capsys.readouterr().err.count("trying again") == 1


def test_a_stall_is_waited_out_and_shows_progress(server, capsys):
    assert registry.locate(source(server, "/stalled")).read_bytes() == BODY
    assert server.requests == 1
    assert "file.txt: 100%" in capsys.readouterr().err


def test_a_host_that_cannot_be_reached_is_tried_only_twice(server, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        with pytest.raises(DataUnavailableError, match="connection failed"):
            registry.locate(registry.Source("set/file.txt", None, url))
    assert capsys.readouterr().err.count("trying again") == 1


def test_the_data_folder_is_checked_and_never_written(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HEURLIB_DATA", str(tmp_path))
    with pytest.raises(DataUnavailableError, match=r"has no set/file\.txt"):
        registry.locate(source(server, "/good"))
    (tmp_path / "set").mkdir()
    (tmp_path / "set/file.txt").write_bytes(b"edited")
    with pytest.raises(DataUnavailableError, match="SHA-256 differs"):
        registry.locate(source(server, "/good"))
    (tmp_path / "set/file.txt").write_bytes(BODY)
    assert registry.locate(source(server, "/good")) == tmp_path / "set/file.txt"
    assert server.requests == 0


def test_fetch_gets_all_that_it_can_and_offline_uses_only_that(server, monkeypatch, capsys):
    gone, good = source(server, "/gone", "first/a.txt"), source(server, "/good", "second/b.txt")
    monkeypatch.setattr(registry, "sources", lambda: {gone.file: gone, good.file: good})
    with pytest.raises(SystemExit, match="2"):
        cli.main(["fetch"])
    assert "1 of 2 could not be had.\n- first: " in capsys.readouterr().err
    monkeypatch.setenv("HEURLIB_OFFLINE", "1")
    assert registry.fetch(good.file).read_bytes() == BODY
    with pytest.raises(DataUnavailableError, match=r"HEURLIB_OFFLINE is set.*heurlib fetch"):
        registry.fetch(gone.file)
    assert server.requests == 2
