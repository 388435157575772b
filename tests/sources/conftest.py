import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from daskbgi.sources.video import decoder, demuxer, probe
from tests.sources.making import write

FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}
KINDS = {
    "plain.mp4": {},
    "faststart.mp4": {"muxing": {"movflags": "faststart"}},
    "fragmented.mp4": {"muxing": FRAGMENTED},
    "indexed-fragments.mp4": {"muxing": {"movflags": "dash+frag_keyframe+global_sidx"}},
    "plain.mov": {},
    "plain.mkv": {},
    "live.mkv": {"muxing": {"live": "1"}},
    "plain.avi": {},
    "plain.flv": {},
    "plain.ts": {},
    "h264.mpg": {"muxer": "vob"},
    "raw.h264": {},
    "open-gop.mp4": {"codec": "libx265"},
    "open-gop.ts": {"codec": "libx265"},
    "raw.hevc": {"codec": "libx265"},
    "mpeg2.mpg": {"codec": "mpeg2video", "bf": "2", "gop": 12},
    "mpeg4.avi": {"codec": "mpeg4", "bf": "2", "gop": 12},
    "mjpeg.avi": {"codec": "mjpeg", "form": "yuvj422p"},
    "raw.mjpeg": {"codec": "mjpeg", "form": "yuvj420p"},
    "vp9.webm": {"codec": "libvpx-vp9", "crf": "10", "qmax": "30", "deadline": "realtime"},
    "one-keyframe.mp4": {"gop": 1000},
    "one-keyframe.h264": {"gop": 1000},
    "all-keyframes.mp4": {"gop": 1},
}


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Return the path of a clip of 100 numbered frames, by its name in KINDS."""
    folder = tmp_path_factory.mktemp("clips")

    def make(name="plain.mp4"):
        path = folder / name
        return path if path.exists() else write(path, **KINDS[name])

    return make


@pytest.fixture
def as_if_long(monkeypatch):
    """Treat small files like those that are too long to read through."""
    monkeypatch.setattr(probe, "SCAN_BYTES", 20_000)


@pytest.fixture
def decoded(monkeypatch):
    """The times of all pictures that come out of a decoder."""
    times, original = [], decoder._pictures

    def counting(*arguments):
        for picture in original(*arguments):
            times.append(picture.time)
            yield picture

    monkeypatch.setattr(decoder, "_pictures", counting)
    return times


@pytest.fixture
def opened(monkeypatch):
    """The paths of all video files that are opened."""
    paths, original = [], demuxer.open_file
    monkeypatch.setattr(
        demuxer, "open_file", lambda url, size: paths.append(url) or original(url, size)
    )
    return paths


@pytest.fixture
def in_madrid(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


class Handler(BaseHTTPRequestHandler):
    """Serves the test's folder, with ranges. ``server.status`` makes ranged requests fail."""

    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        data = self.answer()
        self.server.sent += len(data)
        with suppress(ConnectionError):
            self.wfile.write(data)

    def answer(self):
        self.server.requests.append(self.path)
        path = self.server.folder / urlsplit(self.path).path[1:]
        status, data = (200, path.read_bytes()) if path.is_file() else (404, b"")
        if status == 200 and (asked := self.headers["Range"]):
            first, last = (int(n or len(data)) for n in asked.removeprefix("bytes=").split("-"))
            status = self.server.status
            data = data if status == 200 else data[first : last + 1]
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.requests, server.sent, server.status = tmp_path, [], 0, 206
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
