import io
import os
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from asr.corpus import an4
from asr.errors import AsrError
from asr.runtime.progress import shown

FILES = dict.fromkeys(an4._TEXTS, b"ann/a\n") | {"wav/ann/a.wav": b"audio"}


def archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=0) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(f"an4-commit/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.server.body)))
        self.end_headers()
        self.wfile.write(self.server.body)


@pytest.fixture
def server(monkeypatch, put, tmp_path):
    for name, content in FILES.items():
        put(f"original/{name}", content)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.body = 0, archive(FILES)
        monkeypatch.delenv("ASR_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(an4, "URL", f"http://127.0.0.1:{server.server_port}/an4.tar.gz")
        monkeypatch.setattr(an4, "SHA256", an4.checksum(tmp_path / "original"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_simultaneous_callers_download_once(server, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(an4.locate_an4, [tmp_path / "cache"] * 3)) == {tmp_path / "cache/an4"}
    assert (tmp_path / "cache/an4/wav/ann/a.wav").read_bytes() == b"audio"
    assert server.requests == 1


def test_a_bar_shows_on_stderr(server, tmp_path, monkeypatch, capsys):
    server.body = archive(FILES | {"padding": bytes(3 << 20)})
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with shown():
        an4.locate_an4(tmp_path / "cache")
    output = capsys.readouterr()
    assert not output.out
    assert "0%" in output.err


def test_a_local_copy_comes_first(server, tmp_path, monkeypatch):
    (tmp_path / "an4").mkdir()
    monkeypatch.setenv("ASR_DATA", str(tmp_path))
    assert an4.locate_an4(tmp_path / "cache") == tmp_path / "an4"
    assert server.requests == 0


@pytest.mark.parametrize(
    "body",
    [b"<html>", archive(FILES)[:2000], archive({}), archive(FILES | {"wav/ann/a.wav": b"other"})],
    ids=["page", "truncated", "empty", "altered"],
)
def test_a_bad_download_leaves_nothing(server, tmp_path, body):
    server.body = body
    with pytest.raises(AsrError, match="damaged"):
        an4.locate_an4(tmp_path / "cache")
    assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]


def test_members_stay_inside_the_folder(server, tmp_path):
    server.body = archive(FILES | {"wav/../../../stray": b"x"})
    an4.locate_an4(tmp_path / "cache")
    assert not list(tmp_path.rglob("stray"))


def test_offline_names_the_remedy(server, tmp_path):
    server.RequestHandlerClass = lambda *connection: None  # hangs up without an answer
    with pytest.raises(AsrError, match=r"online.*ASR_DATA"):
        an4.locate_an4(tmp_path / "cache")


def test_the_checksum_is_that_of_the_real_corpus():
    root = Path(os.environ.get("ASR_DATA", "unset")) / "an4"
    if not root.is_dir():
        pytest.skip("needs $ASR_DATA/an4")
    assert an4.checksum(root) == an4.SHA256
