"""Writing frames as a video file."""

import os
from collections.abc import Iterable
from fractions import Fraction
from itertools import chain

import av
from av.video.reformatter import VideoReformatter

from daskbgi.core.frames import Array
from daskbgi.core.sampling import ASSUMED_RATE
from daskbgi.io.files import Location


def write_video(
    path: Location,
    frames: Iterable[Array],
    rate: float = ASSUMED_RATE,
    gop: int = 50,
    *,
    crf: int = 16,
    preset: str = "superfast",
    options: dict[str, str] | None = None,
) -> None:
    """Encode frames as an H.264 video.

    The video is tagged BT.601. It is 4:2:0, or 4:4:4 if a side is odd.

    Parameters
    ----------
    path
        The file to write. Its extension chooses the container.
    frames
        uint8 RGB frames (rows, columns, 3), or a :class:`GeneratedScene`.
    rate
        Frames a second.
    gop
        The number of frames from one keyframe to the next.
    crf, preset, options
        The quality, the speed preset and any further options of x264.

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_video(f"{folder}/black.mp4", np.zeros((5, 24, 32, 3), np.uint8))
    """
    frames = iter(frames)
    first = next(frames)
    rows, columns = first.shape[:2]
    settings = {"crf": str(crf), "preset": preset, "g": str(gop), "sc_threshold": "0"}
    with av.open(os.fspath(path), "w") as container:
        fraction = Fraction(rate).limit_denominator(100_000)
        stream = container.add_stream("libx264", fraction, settings | (options or {}))
        encoder = stream.codec_context
        encoder.height, encoder.width = rows, columns
        encoder.pix_fmt = "yuv444p" if rows % 2 or columns % 2 else "yuv420p"
        encoder.colorspace = 6  # SMPTE 170M, the matrix that the reformatter applies
        encoder.thread_count = 1  # x264's output varies with its thread count
        reformatter = VideoReformatter()
        for picture in chain([first], frames):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            container.mux(stream.encode(reformatter.reformat(frame, format=encoder.pix_fmt)))
        container.mux(stream.encode())
