"""What a series holds, whether it is a store or the output of a pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.scene.light.kinds import DAY, INFRARED, NIGHT

# The variables that hold a picture for each period. Both are floats, and NaN where it is missing.
PICTURES = {"background": ("time", "row", "column", "rgb"), "confidence": ("time", "row", "column")}
DESCRIPTIONS = {
    "time": "start of the period",
    "background": "empty scene",
    "confidence": "confidence, from 0 to 1",
    "missing": "whether the period has no picture",
    "frames": "frames recorded",
    "samples": "frames read",
    "coverage": "readable share of the recorded time",
    "light": "light of the picture",
    "view": "number of the camera's view",
}
CHANNELS = ("red", "green", "blue")


@dataclass(frozen=True)
class Facts:
    """What is known of one period. The defaults are those of a period without a picture."""

    missing: bool = True
    frames: int = 0
    samples: int = 0
    coverage: float = 0.0
    light: str = ""
    view: int = -1


def light_of(label: str) -> str:
    """Return a state's kind of light. Brighter and darker mean nothing outside their own period."""
    return label if label in (NIGHT, INFRARED) else DAY


def float_type(dtype: str) -> np.dtype[Any]:
    """Return the smallest type that holds NaN and all the levels of footage of this type."""
    return np.result_type(dtype, np.float32)


def columns(facts: Mapping[int, Facts], numbers: range) -> dict[str, Array]:
    """Return each of the facts as an array over the periods ``numbers``."""
    rows = [facts.get(number, Facts()) for number in numbers]
    kinds: dict[type, Any] = {str: np.dtypes.StringDType(), int: np.int64}
    return {
        name: np.array([getattr(row, name) for row in rows], kinds.get(type(default)))
        for name, default in vars(Facts()).items()
    }
