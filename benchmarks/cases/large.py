"""The speed inputs. Only one short clip of each size is encoded; the rest repeats its GOPs."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import av
import numpy as np

from benchmarks.cases import new_case
from daskbgi import synthetic
from daskbgi.io.pictures import write_image

_GOP_SECONDS = 2
# The share of the time for which the scene's object is parked, from the start.
_PARKED = 0.75
_SEED = 100


def make(folder: Path) -> None:
    """Write 1 and 20 minutes of 1080p, a camera-day, 10,000 JPEGs and a minute of 4K."""
    scene = synthetic.scene("walkers-parked", _SEED, (1080, 1920), frames=1500, noise=3)
    minute = folder / "1080p-1min" / "input.mp4"
    with new_case(minute.parent, scene.truths):
        _encode(minute, scene, rate=25, megabits=6)
    with new_case(case := folder / "1080p-20min", scene.truths):
        remux(minute, case / "input.mp4", stretched(30, 600))
    with new_case(case := folder / "camera-day", scene.truths):
        _day(minute, case / "input")
    with new_case(case := folder / "jpegs", scene.truths):
        _stills(scene, case / "input")
    scene = synthetic.scene("walkers-parked", _SEED, (2160, 3840), frames=240, noise=3)
    with new_case(case := folder / "4k-1min", scene.truths):
        _encode(case / "short.mp4", scene, rate=15, megabits=12)
        remux(case / "short.mp4", case / "input.mp4", stretched(8, 30))
        (case / "short.mp4").unlink()


def stretched(have: int, want: int) -> list[int]:
    """Pick ``want`` of ``have`` pieces of the scene at random, keeping its object's timetable."""
    rng = np.random.default_rng(_SEED)
    split, parked = int(np.ceil(_PARKED * have)), round(_PARKED * want)
    picks = [rng.integers(0, split, parked), rng.integers(split, have, want - parked)]
    return np.concatenate(picks).tolist()


def remux(source: Path, target: Path, order: Sequence[int]) -> None:
    """Copy the GOPs of ``source``, which are closed and equally long, in the given order."""
    with av.open(str(source)) as reader, av.open(str(target), "w") as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0])
        gops: list[list[av.Packet]] = []
        for packet in reader.demux(video=0):
            if packet.is_keyframe:
                gops.append([])
            if packet.size:
                gops[-1].append(packet)
        length = gops[1][0].pts - gops[0][0].pts
        for place, number in enumerate(order):
            shift = (place - number) * length
            for packet in gops[number]:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts = packet.pts + shift, packet.dts + shift
                copy.duration, copy.time_base = packet.duration, packet.time_base
                copy.is_keyframe, copy.stream = packet.is_keyframe, stream
                writer.mux(copy)


def _encode(path: Path, scene: synthetic.GeneratedScene, rate: int, megabits: int) -> None:
    # Cameras cap their bit rate, and spend much of it on keyframes.
    limits = {"maxrate": f"{megabits}M", "bufsize": f"{2 * megabits}M", "i_qfactor": "0.5"}
    synthetic.write_video(path, scene, rate, rate * _GOP_SECONDS, crf=20, options=limits)


def _day(minute: Path, folder: Path) -> None:
    """Lay out 8,640 segments of 10 seconds as Frigate does, as hard links to 60 different ones."""
    gops = np.reshape(stretched(30, 300), (60, 5)).tolist()
    written: dict[int, Path] = {}
    for place, number in enumerate(stretched(60, 8640)):
        time = datetime(2024, 5, 17) + timedelta(seconds=10 * place)
        path = folder / time.strftime("%Y-%m-%d/%H/street/%M.%S.mp4")
        path.parent.mkdir(parents=True, exist_ok=True)
        if written.setdefault(number, path) == path:
            remux(minute, path, gops[number])
        else:
            os.link(written[number], path)


def _stills(scene: synthetic.GeneratedScene, folder: Path) -> None:
    folder.mkdir()
    written: dict[int, Path] = {}
    for place, number in enumerate(stretched(100, 10_000)):
        path = folder / f"{place:05}.jpg"
        if written.setdefault(number, path) == path:
            write_image(path, scene.frame(number * len(scene) // 100))
        else:
            os.link(written[number], path)
