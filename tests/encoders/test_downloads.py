"""Downloads by the real client, from a stand-in for the Hub on loopback."""

import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest

from encoders import tiny_models
from tagfix.encoders import models
from tagfix.errors import Cancelled, TagfixError
from tagfix.progress import Progress

NAME, CONTENT = "model.safetensors", bytes(3_000_000)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    state = SimpleNamespace(status=200, flowing=threading.Event(), cache=tmp_path / "hub")

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(state.status if "/resolve/" in self.path else 404)
            self.send_header("X-Repo-Commit", models.DINOV2.revision)
            self.send_header("ETag", f'"{"a" * 64}"')
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()

        def do_GET(self):
            if "/resolve/" not in self.path:
                return self.send_error(404)
            self.do_HEAD()
            self.wfile.write(CONTENT[:2_000_000])
            state.flowing.wait(20)
            self.wfile.write(CONTENT[2_000_000:])

        def log_message(self, *_):
            pass

    tiny_models.isolate(tmp_path, monkeypatch)
    (tmp_path / NAME).write_bytes(CONTENT)
    tiny_models.vouch_for(models.DINOV2, tmp_path / NAME, monkeypatch)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        download = huggingface_hub.hf_hub_download
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", partial(download, endpoint=address))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", 1_000_000)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield state
        state.flowing.set()
        server.shutdown()


def test_a_stalled_download_shows_its_progress_and_leaves_nothing_when_cancelled(hub, capfd):
    progress = Progress(lambda stage, done, total: (done, total) == (2, 3) and progress.cancel())
    with pytest.raises(Cancelled):
        models.fetch(models.DINOV2, NAME, None, progress)
    assert not list(hub.cache.rglob("*.incomplete")) and capfd.readouterr() == ("", "")
    assert models.missing_bytes(models.DINOV2, None) == len(CONTENT)


def test_a_download_removes_what_a_killed_one_left_and_is_not_announced_again(hub):
    (blobs := hub.cache / "models--facebook--dinov2-small" / "blobs").mkdir(parents=True)
    (blobs / f"{'a' * 64}.12345678.incomplete").write_bytes(b"killed")
    hub.flowing.set()
    assert models.fetch(models.DINOV2, NAME, None, Progress()).read_bytes() == CONTENT
    assert not list(hub.cache.rglob("*.incomplete")) and not models.missing_bytes(models.DINOV2, None)
    hub.status, steps = 403, []
    assert models.fetch(models.DINOV2, NAME, None, Progress(lambda *step: steps.append(step))).exists()
    assert not steps


def test_a_refused_download_names_its_cause(hub):
    hub.status = 403
    with pytest.raises(TagfixError, match=r"cannot download facebook/dinov2-small \(.*403"):
        models.fetch(models.DINOV2, NAME, None, Progress())
