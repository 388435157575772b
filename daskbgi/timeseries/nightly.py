"""``daskbgi.open_results``: one camera's nightly results, in the shape of a series."""

import io
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import dask.array
import numpy as np

from daskbgi.core.errors import InputError, SetupError, UsageError
from daskbgi.core.frames import Array
from daskbgi.fleet.health.status import READERS
from daskbgi.fleet.plan.names import suggestion
from daskbgi.fleet.publish import journal, records
from daskbgi.fleet.publish.previews import MAIN, Previews, decode
from daskbgi.io.locations import Location, reason_of, shown
from daskbgi.io.places import Place
from daskbgi.timeseries.tasks import resized
from daskbgi.timeseries.variables import (
    CHANNELS,
    DESCRIPTIONS,
    PICTURES,
    Facts,
    columns,
    float_type,
    light_of,
)


def open_results(output: Location, camera: str) -> Any:
    """Open the days that :func:`run` has stored for a camera, with the variables of a series.

    Only the days' small records are read now. Each picture is read when it is needed.

    Parameters
    ----------
    output
        The pipeline's output folder or URL.
    camera
        The camera's name.

    Returns
    -------
    xarray.Dataset
        One period for each day from the first to the last, as docs/series.md describes. The
        pictures are as they were stored, except that all have the size of the latest.

    Raises
    ------
    UsageError
        For a camera that has no results there.
    InputError
        For results that cannot be read, or that a newer release wrote.
    SetupError
        If xarray is not installed.

    Examples
    --------
    >>> days = open_results("backgrounds", "door")  # doctest: +SKIP
    >>> days.background.mean(["row", "column", "rgb"]).plot()  # doctest: +SKIP
    """
    try:
        import xarray
    except ImportError:
        raise SetupError('open_results needs xarray: pip install "daskbgi[xarray]"') from None
    root = Place.at(output)
    root = root if root.is_remote else Place(os.path.abspath(root.path))  # for other workers
    folder = root / records.folder_name(camera)
    try:
        stored, views = _records(folder), _views(folder)
        if not stored:
            others = [one.name for one in root.entries() if one.is_folder and one.name[0] != "."]
            hint = suggestion(camera, set(others) - {camera})
            raise UsageError(f"{shown(str(root))} has no results of a camera called {camera}{hint}")
    except OSError as error:
        raise InputError(f"cannot read {shown(str(folder))}: {reason_of(error)}") from error
    numbers = range(min(stored), max(stored) + 1)
    days = np.array(numbers).astype("M8[D]")
    facts = {day: _facts(record, views, day) for day, record in stored.items()}
    data: dict[str, Any] = {
        name: ("time", values) for name, values in columns(facts, numbers).items()
    }
    footage = stored[numbers[-1]]["footage"]
    size = footage["rows"], footage["columns"]
    deep = {day: one["levels"]["dtype"] for day, one in stored.items() if one.get("levels")}
    files = dict.fromkeys(stored, records.BACKGROUND) | dict.fromkeys(deep, records.DEEP_BACKGROUND)
    dtype = np.result_type(np.float32, *map(float_type, set(deep.values())))
    background = _lazy(folder, files, (*size, len(CHANNELS)), dtype)
    confidence = _lazy(folder, dict.fromkeys(stored, records.CONFIDENCE), size, np.float32) / 255
    for name, pictures in zip(PICTURES, (background, confidence), strict=True):
        data[name] = PICTURES[name], pictures
    channels = np.array(CHANNELS, np.dtypes.StringDType())
    coordinates = {"time": days.astype("M8[ns]"), "rgb": channels}
    dataset = xarray.Dataset(data, coordinates, {"camera": camera, "every": "1d"})
    for name, description in DESCRIPTIONS.items():
        dataset[name].attrs["long_name"] = description
    return dataset


def _number(date: str) -> int:
    return int(np.datetime64(date, "D").astype(np.int64))


def _records(folder: Place) -> dict[int, records.Record]:
    """Return the record of each sound day, by the days since 1970."""
    dates = list(filter(records.is_date, folder.names()))
    with ThreadPoolExecutor(READERS) as pool:
        found = pool.map(lambda date: records.read(folder / date), dates)
        return {_number(date): one for date, one in zip(dates, found, strict=True) if one}


def _views(folder: Place) -> list[int]:
    """Return the days on which the camera was found to have a new view."""
    firsts = {page.conclusion.verdict.view for page in journal.read(Previews(folder, MAIN))}
    return sorted(_number(date) for date in firsts if date)[1:]


def _facts(record: records.Record, views: list[int], day: int) -> Facts:
    return Facts(
        missing=False,
        frames=record["footage"]["frames"],
        samples=record.get("samples", {}).get("samples", 0),
        coverage=record["coverage"],
        light=light_of(label) if (label := record["states"][0]["label"]) else "",
        view=sum(first <= day for first in views),
    )


def _lazy(folder: Place, files: dict[int, str], shape: tuple[int, ...], dtype: Any) -> Any:
    """Return a Dask array with a picture for each day from the first to the last of ``files``."""
    days = range(min(files), max(files) + 1)
    names = [f"{np.datetime64(day, 'D')}/{files[day]}" if day in files else "" for day in days]
    return dask.array.from_array(np.array(names), chunks=1).map_blocks(
        partial(_picture, folder, shape, dtype),
        chunks=(1, *shape),
        new_axis=range(1, len(shape) + 1),
        meta=np.empty((0,) * (len(shape) + 1), dtype),
    )


def _picture(folder: Place, shape: tuple[int, ...], dtype: Any, names: Array) -> Array:
    """Read one file as (1, *shape). One that is gone or damaged is NaN."""
    import tifffile

    picture = np.full((1, *shape), np.nan, dtype)
    if name := str(names[0]):
        with suppress(FileNotFoundError):
            content = (folder / name).read()
            with suppress(OSError, SyntaxError, ValueError):
                is_png = name.endswith(".png")
                levels = decode(content) if is_png else tifffile.imread(io.BytesIO(content))
                levels = resized(levels, (shape[0], shape[1]))
                picture[0] = np.atleast_3d(levels) if shape[2:] else levels
    return picture
