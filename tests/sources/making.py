"""Small clips whose frames carry their own numbers, and ways to read them back."""

import pickle
from fractions import Fraction
from functools import cache

import av
import numpy as np
from av.video.reformatter import Interpolation
from PIL import ExifTags, Image

from daskbgi.core.frames import Frame
from daskbgi.core.sampling import EVERY_FRAME, Request, spread
from daskbgi.sources import locate

BITS = 12
PATCHES = np.array(
    [(200, 40, 40), (40, 180, 60), (50, 60, 210), (230, 230, 230), (24, 24, 24), (128, 128, 128)]
)


@cache
def scene(rows=64, columns=96):
    """Flat colours above, and a texture below that gives damage something to hit."""
    image = np.empty((rows, columns, 3), np.uint8)
    image[:] = PATCHES[np.arange(columns) * len(PATCHES) // columns]
    image[rows // 2 :] = np.random.default_rng(0).integers(60, 200, (rows - rows // 2, columns, 1))
    return image


def numbered(number, rows=64, columns=96):
    image = scene(rows, columns).copy()
    image[:16] = 255 * (number >> (np.arange(columns) * BITS // columns) & 1)[:, None]
    image[-16:] = np.roll(image[-16:], number * 3, axis=1)
    return image


def number_of(frame):
    row = frame.planes[0][8]
    centres = ((np.arange(BITS) + 0.5) * len(row) / BITS).astype(int)
    return int((row[centres] > 128) @ (1 << np.arange(BITS)))


def patches_of(image):
    centres = ((np.arange(len(PATCHES)) + 0.5) * image.shape[1] / len(PATCHES)).astype(int)
    return image[22:26, centres].mean(axis=0)


def write(
    path,
    frames=100,
    *,
    codec="libx264",
    gop=25,
    times=None,
    form="yuv420p",
    muxer=None,
    muxing=None,
    tags=None,
    matrix="ITU601",
    rotation=0,
    extra=None,
    **options,
):
    """Encode ``frames``, a count, numbers or images, at 25 a second or at ``times``."""
    frames = range(frames) if isinstance(frames, int) else frames
    images = [numbered(frame) if isinstance(frame, int) else frame for frame in frames]
    if codec == "libx264":
        options = {
            "x264-params": "scenecut=0:b-adapt=0",
            "preset": "veryfast",
            "crf": "14",
        } | options
    elif codec == "libx265":
        options = {
            "x265-params": "log-level=none:scenecut=0:pools=none:frame-threads=1",
            "preset": "ultrafast",
            "crf": "14",
        } | options
    else:
        options = {"qmax": "3"} | options
        options |= {"sc_threshold": "1000000000"} if codec.startswith("mpeg") else {}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, av.open(file, "w", muxer, options=muxing) as container:
        stream = container.add_stream(codec, 25, options | {"g": str(gop)})
        context = stream.codec_context
        context.height, context.width = images[0].shape[:2]
        context.pix_fmt, context.thread_count = form, 1
        for name, value in (tags or {}).items():
            setattr(context, name, value)
        if rotation:
            stream.set_display_rotation(rotation)
        beside = extra and extra(container)
        full = form.startswith(("yuvj", "gray")) or (tags or {}).get("color_range") == 2
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image)
            if form.startswith(("yu", "gray")):
                frame = frame.reformat(
                    format=form,
                    dst_colorspace=matrix,
                    dst_color_range="JPEG" if full else "MPEG",
                    interpolation=Interpolation.POINT | Interpolation.ACCURATE_RND,
                    threads=1,
                )
            frame.pts, frame.time_base = (
                index if times is None else round(times[index] * 25),
                Fraction(1, 25),
            )
            container.mux(stream.encode(frame))
            if beside:
                beside(index)
        container.mux(stream.encode(None))
    return path


def save(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    for number, name in enumerate(names):
        Image.fromarray(numbered(number)).save(folder / name)
    return folder


def photograph(path, image, taken, offset=None):
    """Save a still whose EXIF tags say when it was taken."""
    exif = Image.Exif()
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    tags[ExifTags.Base.DateTimeOriginal] = taken
    if offset:
        tags[ExifTags.Base.OffsetTimeOriginal] = offset
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, exif=exif.tobytes())


def run(recording, request):
    """Return the frames and problems of a request, with each job sent as a worker gets it."""
    recording = pickle.loads(pickle.dumps(recording))
    jobs = pickle.loads(pickle.dumps(recording.plan(request)))
    items = [item for job in jobs for item in job.read(*job.args)]
    frames = [item for item in items if isinstance(item, Frame)]
    return frames, [*recording.problems, *(item for item in items if not isinstance(item, Frame))]


def read(inputs, request=EVERY_FRAME, **window):
    """The same from an input; a number asks for so many samples."""
    recording = locate(inputs).open(**window)
    return run(
        recording, spread(recording.footage, request) if isinstance(request, int) else request
    )


def numbers(inputs, request=EVERY_FRAME, **window):
    """Return the numbers of the frames read from a sound input."""
    frames, problems = read(inputs, request, **window)
    assert problems == []
    return [number_of(frame) for frame in frames]


def exactly(count):
    return Request(tuple(np.linspace(0, 1, count).tolist()))
