"""What people do today with OpenCV. Run as ``python recipes.py NAME INPUT OUTPUT.png``.

INPUT is a video, or a folder of stills or of videos. Nothing of daskbgi is imported.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

_STILLS = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")


def _every_frame(paths: list[Path]) -> Iterator[np.ndarray]:
    for path in paths:
        if path.suffix.lower() in _STILLS:
            yield cv2.imread(str(path))
            continue
        video = cv2.VideoCapture(str(path))
        while (frame := video.read()[1]) is not None:
            yield frame


def median(paths: list[Path]) -> np.ndarray:
    """The median of all frames."""
    return np.median(list(_every_frame(paths)), axis=0).astype(np.uint8)


def median25(paths: list[Path]) -> np.ndarray:
    """The median of 25 random frames, fetched by seeking: the usual tutorial recipe."""
    rng, videos, frames = random.Random(0), {}, []
    for path in rng.choices(paths, k=25):
        if path.suffix.lower() in _STILLS:
            frames.append(cv2.imread(str(path)))
            continue
        if path not in videos:
            videos = {path: cv2.VideoCapture(str(path))}
        video = videos[path]
        video.set(cv2.CAP_PROP_POS_FRAMES, int(rng.random() * video.get(cv2.CAP_PROP_FRAME_COUNT)))
        frames.append(video.read()[1])
    return np.median([frame for frame in frames if frame is not None], axis=0).astype(np.uint8)


def mog2(paths: list[Path]) -> np.ndarray:
    """The background of OpenCV's default Gaussian mixture after the last frame."""
    model = cv2.createBackgroundSubtractorMOG2()
    for frame in _every_frame(paths):
        model.apply(frame)
    return model.getBackgroundImage()


if __name__ == "__main__":
    name, source, output = sys.argv[1:]
    recipe = {"median": median, "median25": median25, "mog2": mog2}[name]
    cv2.imwrite(output, recipe(sorted(Path(source).rglob("*.*")) or [Path(source)]))
