"""The parameters of ``multipath``."""

from dataclasses import dataclass, field

from daskbgi.core.frames import Array
from daskbgi.methods.params import check_ranges


@dataclass(frozen=True)
class MultipathParams:
    """docs/methods.md gives the thesis's values, and the measurements behind ours."""

    # The side of a location, in pixels.
    block: int = 16
    # The motion filter compares frames that are this many apart.
    k: int = 3
    # The bounds on Kapur's thresholds, in levels. Without them, a threshold would split the noise
    # in a calm frame, and split the moving things in a busy one.
    threshold_min: int = 10
    threshold_max: int = 20
    # How many principal components each location keeps.
    components: int = 8
    # How many still samples are clustered at each location. The rest join the nearest of them.
    members: int = 48
    # The most clusters at a location, however many stable intervals it has.
    clusters: int = 16
    # The weight of the Silhouette index against the Davies-Bouldin index.
    w: float = 0.5
    # Whether a seed waits when its winners are in doubt.
    rejection: bool = True
    # A rival is short-listed if it is within this many levels of discontinuity of the winner.
    tolerance: float = 5.0
    # Having e times as many samples makes up for this many levels of discontinuity.
    support: float = 8.0
    # The weight of an outline inside a block, against that of a seam between blocks.
    outline: float = 1.0
    # How many consecutive frames are read at each place of a long clip. It should be well over k.
    burst: int = 8

    def __post_init__(self) -> None:
        check_ranges(
            self,
            block=(4, 128),
            k=(1, 1000),
            threshold_min=(0, 255),
            threshold_max=(self.threshold_min, 255),
            components=(1, 1000),
            members=(2, 1000),
            clusters=(1, 256),
            w=(0, 1),
            tolerance=(0, 255),
            support=(0, 1000),
            outline=(0, 1000),
            burst=(1, 1000),
        )


@dataclass(frozen=True)
class Calibrated(MultipathParams):
    """The parameters, and the thresholds (3, samples) of :func:`motion.differences`."""

    thresholds: Array = field(kw_only=True)
