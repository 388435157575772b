"""The masks of places in which a camera's changes are not reported."""

from collections.abc import Iterable

import numpy as np

from daskbgi.core.errors import InputError, UsageError
from daskbgi.core.preview import preview_factor, shrink
from daskbgi.history.masks import Region
from daskbgi.sources.stills.images import read_mask


def ignored(locations: Iterable[str | None]) -> dict[str | None, Region | None]:
    """Read each mask once, in the run itself: a worker may not see the pipeline's folder."""
    return {where: _region(where) if where else None for where in set(locations)}


def _region(location: str) -> Region:
    try:
        mask = read_mask(location)
    except InputError as error:
        raise UsageError(f"ignore: {error}") from error
    return Region.of(shrink(mask * np.uint8(255), preview_factor(*mask.shape)) > 127)
