"""Live cameras: an HTTP stream of JPEGs from this process, and wrong uses."""

import base64
import io
import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import numpy as np
import pytest
from PIL import Image

import daskbgi
from daskbgi.core.sampling import spread
from daskbgi.io.reading import camera_name
from daskbgi.sources.live import watched, watching
from tests.sources.making import PATCHES, patches_of, scene

PASSWORD = "hun@ter#2"


def passing(number):
    """The scene, with something that crosses it."""
    image = scene().copy()
    image[16:32, number * 7 % 84 :][:, :12] = 255, 0, 255
    return image


class Camera(BaseHTTPRequestHandler):
    def do_GET(self):
        login = base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        if "private" in self.path and self.headers["Authorization"] != f"Basic {login}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            return
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        self.server.visited.set()
        with suppress(OSError):
            for number in count():
                while number == self.server.stalls_at and not self.server.closed.wait(0.05):
                    pass
                if number == self.server.drops_at or self.server.closed.wait(0.02):
                    self.server.drops_at = None
                    return
                Image.fromarray(passing(number)).save(jpeg := io.BytesIO(), "JPEG", quality=95)
                head = (
                    f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
                )
                self.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def camera():
    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        server.drops_at = server.stalls_at = None
        server.visited, server.closed = threading.Event(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.closed.set()
        server.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "multipath"])
def test_a_watched_camera_gives_its_empty_scene_and_not_its_password(camera, tmp_path, method):
    url = camera.url.replace("//", f"//me:{PASSWORD}@") + "/private?token=ter"
    result = daskbgi.estimate(url, watch="2s", method=method, report=tmp_path / "a.html")
    assert np.abs(patches_of(result.image) - PATCHES).max() < 8
    assert result.info["input"]["name"] == f"{camera.url}/private"
    assert result.info["read"]["coverage"] == 1
    assert "hun@" not in json.dumps(result.info) + (tmp_path / "a.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [1, 3])
def test_only_the_samples_are_kept_however_long_the_watch(camera, seconds):
    recording = watched(camera.url, seconds, lambda footage: spread(footage, 4), False).open()
    assert recording.times == pytest.approx(np.arange(4) * seconds / 4, abs=0.24)


@pytest.mark.slow
def test_a_camera_that_drops_is_reconnected(camera, monkeypatch):
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0.5)
    camera.drops_at = 40
    read = daskbgi.estimate(camera.url, watch=3, method="median").info["read"]
    (drop,) = read["skipped"]
    assert drop["reason"].startswith("no picture from")
    assert read["times"][-1] > drop["time"] + drop["seconds"]
    assert read["coverage"] == pytest.approx(1 - drop["seconds"] / 3, abs=0.001)


@pytest.mark.slow
def test_a_camera_that_stalls_does_not_hold_up_the_end(camera):
    camera.stalls_at = 30
    read = daskbgi.estimate(camera.url, watch=2.5, method="median").info["read"]
    assert read["coverage"] < 0.5
    assert read["skipped"][0]["reason"].endswith("to 0:00:02.5: it does not answer")


@pytest.mark.slow
@pytest.mark.parametrize("stalls_at", [None, 0], ids=["sending", "silent"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_a_watch(camera, tmp_path, stalls_at, number):
    camera.stalls_at = stalls_at
    command = ["estimate", camera.url, "--watch", "1h", "-o", tmp_path / "a.png"]
    with subprocess.Popen(
        [sys.executable, "-m", "daskbgi", *command],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert camera.visited.wait(60)
        time.sleep(1)
        process.send_signal(number)
        assert (process.communicate(timeout=5)[1], process.returncode) == (b"", 128 + number)
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_password_is_an_error_that_does_not_repeat_it(camera):
    with pytest.raises(daskbgi.InputError, match=r"/private: .*401") as caught:
        daskbgi.estimate(camera.url.replace("//", "//me:hunter3@") + "/private", watch=1)
    assert "hunter3" not in repr(caught.value)


@pytest.mark.parametrize("path", ["/", "/video", "/video.mjpg", "/now.jpg?stream", "rtsp"])
def test_without_watch_a_live_camera_is_refused(camera, path):
    url = camera.url.replace("http:", "rtsp:") if path == "rtsp" else camera.url + path
    with pytest.raises(daskbgi.UsageError, match=r"is a live camera.*--watch"):
        daskbgi.estimate(url)


@pytest.mark.parametrize(
    "arguments",
    [
        {"watch": "soon"},
        {"watch": 0},
        {"watch": "2026-05-17"},
        {"watch": 1, "start": 5},
        {"watch": 1, "samples": "all"},
        {"watch": 1, "inputs": "a.mp4"},
    ],
)
def test_what_does_not_go_with_watching_is_refused(camera, arguments):
    with pytest.raises(daskbgi.UsageError):
        daskbgi.estimate(**{"inputs": camera.url} | arguments)
    assert not camera.visited.is_set()


def test_a_recording_is_not_watched(clip, tmp_path, server):
    (tmp_path / "a.mp4").write_bytes(clip("faststart.mp4").read_bytes())
    server.status = 200
    with pytest.raises(daskbgi.UsageError, match="this is a recording"):
        daskbgi.estimate(f"{server.url}/a.mp4", watch=1)


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://me:se/cr et@127.0.0.1/a",
        "rtsp://127.0.0.1/a?user=me&password=secret",
        "rtsp://127.0.0.1/a&password=secret&channel=1",
    ],
)
def test_a_cameras_name_holds_no_login(url):
    assert camera_name(url) == "rtsp://127.0.0.1/a"
