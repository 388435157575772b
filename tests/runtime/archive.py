"""A small Frigate archive, and the pipeline files of the repository pointed at it."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import fsspec

from daskbgi import synthetic

ROOT = Path(__file__).resolve().parents[2]
CAMERAS = ("door", "yard")
# The last two days, so that a run without dates finds them.
TODAY = datetime.now(ZoneInfo("Europe/Madrid")).date()
DAYS = tuple(str(TODAY - timedelta(days=back)) for back in (2, 1))
SEGMENTS, FRAMES = 3, 6


def segment_name(camera, day, seconds):
    """Name the segment that begins so many seconds after 06:00 UTC."""
    begins = datetime.fromisoformat(day).replace(hour=6, tzinfo=UTC) + timedelta(seconds=seconds)
    return begins.strftime(f"%Y-%m-%d/%H/{camera}/%M.%S.mp4")


def record(folder):
    """Record each camera on each day: its own street, with other walkers at each hour."""
    for seed, camera in enumerate(CAMERAS):
        count = len(DAYS) * SEGMENTS * FRAMES
        frames = iter(synthetic.scene("walkers", seed, size=(72, 96), frames=count))
        for day in DAYS:
            for hour in range(SEGMENTS):
                path = folder / segment_name(camera, day, 3600 * hour)
                path.parent.mkdir(parents=True)
                synthetic.write_video(path, [next(frames) for _ in range(FRAMES)], rate=1, gop=2)


def pictures(output):
    """Return the bytes of every published picture, by its path under ``output``."""
    filesystem, root = fsspec.url_to_fs(str(output), use_listings_cache=False)
    names = [name for name in filesystem.find(root) if name.endswith((".png", ".tif"))]
    names = [name for name in names if "/history/" not in name]  # those have random names
    return {name.removeprefix(f"{root}/"): filesystem.cat_file(name) for name in names}


def adapted(example, folder, **keys):
    """Copy a pipeline file of the repository to ``folder``, setting keys that it shows."""
    text = (ROOT / example).read_text()
    for key, value in keys.items():
        text, count = re.subn(rf"(?m)^(# )?{key} = .*", f"{key} = {value!r}", text)
        assert count == 1, key
    (path := folder / Path(example).name).write_text(text)
    return path
