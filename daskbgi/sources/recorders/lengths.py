"""How long a video lasts, found in this process or in another that may hang or crash."""

import json
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from typing import Any

from daskbgi.core.errors import DaskbgiError, Unreadable

# Seconds for one file's header, after which the process that reads it is ended.
PATIENCE = 30


def last_frame_time(url: str, size: int | None) -> float | None:
    """Return the seconds from a video's first frame to its last, or None if it is damaged."""
    from daskbgi.sources.video.demuxer import open_video
    from daskbgi.sources.video.probe import probe

    with suppress(Unreadable), open_video(url, size) as demuxer:
        clip = probe(demuxer)
        return clip.last + clip.lost
    return None


class Apart:
    """``last_frame_time`` in a process of its own, which starts at the first call.

    Its answer is infinite where that process gives none. A pickled copy is the plain function: it
    goes to a worker, whose hangs and crashes are already watched.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _plain, ()

    def __call__(self, url: str, size: int | None) -> float | None:
        with self._lock:
            if self._process is None:
                pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
                command = [sys.executable, "-P", "-m", __name__]
                self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **pipes)
                self._end = weakref.finalize(self, _end, self._process)
            timer = threading.Timer(PATIENCE, self._process.kill)
            timer.start()
            try:
                self._process.stdin.write(json.dumps([url, size]).encode() + b"\n")
                self._process.stdin.flush()
                return json.loads(self._process.stdout.readline())
            except (OSError, ValueError):
                self._end()
                self._process = None
                return float("inf")
            finally:
                timer.cancel()


def _plain() -> Any:
    return last_frame_time


def _end(process: Any) -> None:
    process.kill()
    process.communicate()


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            seconds = last_frame_time(*json.loads(line))
        except DaskbgiError:
            seconds = float("inf")
        print(json.dumps(seconds), flush=True)
