"""Small archives whose every period can be told by its brightness."""

from datetime import datetime, timedelta

import numpy as np
import xarray as xr
from PIL import Image

import daskbgi

MAY = datetime(2026, 5, 1)


def flat(level):
    return np.full((16, 20, 3), level, np.uint8)


def still(folder, hours, image, start=MAY):
    folder.mkdir(exist_ok=True, parents=True)
    path = folder / f"{start + timedelta(hours=hours):%Y%m%d-%H%M%S}.png"
    Image.fromarray(image).save(path)
    return path


def days(folder, *numbers, hours=(9, 15)):
    """Write stills for these days from the first of May. Day n has the level 100 + n."""
    return [still(folder, 24 * n + hour, flat(100 + n)) for n in numbers for hour in hours]


def series(inputs, output, every="1d", **options):
    options = {"method": "median", "scheduler": "threads"} | options
    return daskbgi.series(inputs, output, every=every, **options)


def opened(store):
    return xr.open_dataset(store, engine="zarr").load()


def levels(store):
    """Return each period's mean level, or None where it is missing."""
    data = opened(store)
    means = data.background.mean(["row", "column", "rgb"], skipna=False).values
    assert np.isnan(means).tolist() == data.missing.values.tolist()
    return [None if np.isnan(mean) else round(float(mean)) for mean in means]


def times(store):
    return np.datetime_as_string(opened(store).time.values, "m").tolist()


def counts(summary):
    return summary["made"], summary["current"], summary["kept"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
