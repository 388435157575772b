"""Masks as people make them with OpenCV. Run as ``python mask_recipes.py NAME VIDEO OUTPUT``.

OUTPUT is a .mkv or a folder. Shadows are left out, and a 5 x 5 median cleans up.
"""

import sys
from pathlib import Path

import cv2

if __name__ == "__main__":
    name, source, output = sys.argv[1:]
    make = {"mog2": cv2.createBackgroundSubtractorMOG2, "knn": cv2.createBackgroundSubtractorKNN}
    model, video, writer, count = make[name](), cv2.VideoCapture(source), None, 0
    if output.endswith(".mkv"):
        size = int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        codec, rate = cv2.VideoWriter.fourcc(*"FFV1"), video.get(cv2.CAP_PROP_FPS)
        writer = cv2.VideoWriter(output, codec, rate, size, isColor=False)
    else:
        Path(output).mkdir()
    while (frame := video.read()[1]) is not None:
        mask = cv2.medianBlur(cv2.threshold(model.apply(frame), 127, 255, cv2.THRESH_BINARY)[1], 5)
        if writer:
            writer.write(mask)
        else:
            cv2.imwrite(f"{output}/mask-{count:06}.png", mask)
        count += 1
    if writer:
        writer.release()
