"""Video files."""

import av
import numpy as np

from daskbgi.frames import Colour, Frame
from daskbgi.sampling import Footage
from daskbgi.sources import clock
from daskbgi.sources.recording import Job, Recording
from daskbgi.errors import InputError


class Videos(Recording):
    def __init__(self, name, files, start, end):
        self.files, self.problems, self.begins = len(files), [], files[0].begins
        self.frames, offset = [], 0.0
        first, stop = clock.resolve(start, end, self.begins)
        for file in files:
            try:
                with av.open(file.url) as container:
                    s = container.streams.video[0]
                    stamps = sorted(p.pts for p in container.demux(s) if p.pts is not None)
                    rate, size, base = (
                        float(s.average_rate),
                        (s.height, s.width),
                        float(s.time_base),
                    )
            except (av.FFmpegError, IndexError):
                continue
            if file.begins:
                offset = (file.begins - self.begins).total_seconds()
            self.frames += [(file.url, p, offset + (p - stamps[0]) * base) for p in stamps]
            offset += len(stamps) / rate
        self.frames = [f for f in self.frames if first <= f[2] < stop]
        if not self.frames:
            raise InputError(f"cannot read {name}: not a video")
        self.window = self.frames[0][2], self.frames[-1][2]
        self.footage = Footage(*size, len(self.frames), len(self.frames) / rate, rate)

    def plan(self, request):
        n = len(self.frames)
        numbers = np.arange(n)
        if request.places is not None:
            burst = min(n, request.burst)
            starts = np.minimum(np.rint(np.multiply(request.places, n - 1)).astype(int), n - burst)
            numbers = np.unique(starts[:, None] + np.arange(burst))
        files = {}
        for i in numbers.tolist():
            url, pts, time = self.frames[i]
            files.setdefault(url, {})[pts] = (i, time, i / max(n - 1, 1))
        return [Job(read, item) for item in files.items()]


def read(url, wanted):
    previous = -2
    with av.open(url) as container:
        container.streams.video[0].thread_count = 1
        for frame in container.decode(video=0):
            if frame.pts in wanted:
                i, time, place = wanted[frame.pts]
                if frame.format.name not in ("yuv420p", "yuv444p"):
                    frame = frame.reformat(format="yuv444p")
                planes = tuple(
                    np.frombuffer(p, np.uint8).reshape(p.height, -1)[:, : p.width]
                    for p in frame.planes
                )
                colour = Colour("bt709" if frame.height >= 720 else "bt601", False)
                yield Frame(planes, colour, time, place, i == previous + 1)
                previous = i
