"""The parameters of ``multipath``."""

from dataclasses import dataclass, field

from daskbgi.core.frames import Array
from daskbgi.methods.params import check_ranges


@dataclass(frozen=True)
class MultipathParams:
    """docs/methods.md gives the thesis's values, and the measurements behind ours."""

    block: int = 16  # pixels a side
    k: int = 3  # frames between the two that the motion filter compares
    threshold_min: int = 10  # bounds on Kapur's thresholds in levels: in a calm frame they split
    threshold_max: int = 20  # the noise, and in a busy one the moving things
    components: int = 8  # principal components kept a location
    members: int = 48  # still samples that are linked a location; the rest join the nearest
    clusters: int = 16  # a location at most, however many stable intervals it has
    w: float = 0.5  # the weight of Silhouette against Davies-Bouldin
    rejection: bool = True  # whether a seed waits when its winners are in doubt
    tolerance: float = 5.0  # levels of discontinuity within which a rival is short-listed
    support: float = 8.0  # levels of discontinuity that e times as many samples make up for
    outline: float = 1.0  # the weight of an outline inside a block, against a seam
    burst: int = 8  # consecutive frames at each place of a long clip: well over k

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
