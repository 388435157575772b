"""A real MediaMTX on loopback, fed by FFmpeg: watching it, and reading what it records."""

import json
import socket
import subprocess
import threading
import time
from datetime import UTC, datetime

import numpy as np
import pytest

import daskbgi
from daskbgi.sources import read_image
from tests.sources.live.test_watching import passing
from tests.sources.making import PATCHES, patches_of, write

pytestmark = [pytest.mark.services, pytest.mark.slow]
OFF = ("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback")


class Recorder:
    """MediaMTX with one camera, ``live/yard``, which only ``me`` may watch."""

    def __init__(self, folder, record_path="%path/%Y-%m-%d_%H-%M-%S-%f", form="fmp4"):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url = f"rtsp://me:hun@ter@{self.address}/live/yard"
        self.folder, self.processes = folder, []
        self.clip = write(folder / "clip.mp4", [passing(n) for n in range(100)], gop=10, bf="0")
        settings = dict.fromkeys(OFF, False) | {
            "rtspAddress": self.address,
            "rtspTransports": ["tcp"],
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "me", "pass": "hun@ter", "permissions": [{"action": "read"}]},
            ],
            "pathDefaults": {
                "record": True,
                "recordPath": f"{folder}/recordings/{record_path}",
                "recordFormat": form,
                "recordSegmentDuration": "1s",
                "recordPartDuration": "200ms",
            },
            "paths": {"all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        log = self.folder / "log"
        with log.open("w") as file:
            self.processes.append(subprocess.Popen(["mediamtx"], cwd=self.folder, stdout=file))
        until(lambda: "[RTSP]" in log.read_text(), log)
        feed = f"-v quiet -nostdin -re -stream_loop -1 -i {self.clip} -c copy -rtsp_transport tcp"
        target = f"rtsp://{self.address}/live/yard"
        self.processes.append(subprocess.Popen(["ffmpeg", *feed.split(), "-f", "rtsp", target]))
        until(lambda: "is publishing" in log.read_text(), log)

    def stop(self):
        while self.processes:
            process = self.processes.pop(0)
            process.terminate()
            process.wait()


def until(condition, log):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.05)


def is_empty_scene(image):
    return np.abs(patches_of(image) - PATCHES).max() < 10


def test_watching_over_rtsp_with_a_password(cli, tmp_path):
    with Recorder(tmp_path) as recorder:
        done = cli("estimate", recorder.url, "--watch", "3s", "-o", tmp_path / "a.png", "--json")
        wrong = cli(
            "estimate",
            recorder.url.replace("ter", "gry"),
            "--watch",
            "3s",
            "-o",
            tmp_path / "b.png",
        )
    assert (done.returncode, done.stderr) == (0, "")
    assert is_empty_scene(read_image(tmp_path / "a.png"))
    assert json.loads(done.stdout)["read"]["coverage"] == 1
    assert (wrong.returncode, "401" in wrong.stderr) == (1, True)
    assert "hun" not in done.stdout + wrong.stderr


def test_a_restart_in_mid_watch_is_bridged(tmp_path):
    with Recorder(tmp_path) as recorder:
        restart = threading.Timer(3, lambda: (recorder.stop(), time.sleep(1), recorder.start()))
        restart.start()
        try:
            result = daskbgi.estimate(recorder.url, watch=10, method="median")
        finally:
            restart.join()
    read = result.info["read"]
    (drop,) = read["skipped"]
    assert read["times"][0] < drop["time"] < drop["time"] + drop["seconds"] < read["times"][-1]
    assert 0.2 < read["coverage"] <= 0.9
    assert is_empty_scene(result.image)


@pytest.mark.parametrize(("zone", "form"), [("", "fmp4"), ("%z", "mpegts")])
def test_its_recordings_are_found_and_read(tmp_path, monkeypatch, zone, form):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")  # the recorder's own clock
        began = datetime.now(UTC)
        with Recorder(tmp_path, f"%path/%Y-%m-%d_%H-%M-%S-%f{zone}", form):
            until(lambda: len(list(tmp_path.glob("recordings/live/yard/*"))) > 4, tmp_path / "log")
    clock = "" if zone else 'timezone = "America/New_York"'
    (tmp_path / "p.toml").write_text(
        'output = "out"\ntimezone = "UTC"\nmethod = "median"\n'
        f'[[source]]\nroot = "recordings"\nlayout = "mediamtx"\n{clock}\n[cluster]\nworkers = 1\n'
    )
    summary = daskbgi.run(tmp_path / "p.toml", date=began.date())
    assert [(day.camera, day.state) for day in summary.days] == [("live/yard", "done")]
    day = tmp_path / "out/live%2Fyard" / str(began.date())
    assert is_empty_scene(read_image(day / "background.png"))
    begins = json.loads((day / "result.json").read_text())["footage"]["begins"]
    assert abs((datetime.fromisoformat(begins) - began).total_seconds()) < 60
