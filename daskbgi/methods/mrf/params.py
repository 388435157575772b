"""The parameters of ``mrf``."""

from dataclasses import dataclass

from daskbgi.methods.params import check_ranges


@dataclass(frozen=True)
class MrfParams:
    """docs/methods.md gives the paper's values, and the measurements behind our departures."""

    block: int = 16  # pixels a side
    grey: bool = True  # compare grey levels; the picture is in colour either way
    t1: float = 0.8  # a block joins a representative above this correlation
    t2: float | None = None  # and below this MAD in levels; None measures it
    t2_min: float = 3.0  # bounds on a measured T2: codecs take it to 0, and crowds past 50
    t2_max: float = 10.0
    noise: float | None = None  # levels of variation that count as flat; None measures it
    representatives: int = 16  # kept a location
    prune: int = 2  # samples up to which a representative is a passer-by
    cap: float = 5.0  # seconds beyond which a longer stay earns no more likelihood
    frequencies: float = 0.75  # the share of a clique's spectrum that counts
    eta: float = 1.0  # the prior's weight for each neighbour in a clique
    edges: float = 0.1  # log odds that a level of seam or outline costs
    icm: int = 5  # passes at most; the labels have mostly settled by then
    burst: int = 4  # consecutive frames at each place of a long clip

    def __post_init__(self) -> None:
        check_ranges(
            self,
            block=(4, 128),
            t1=(-1, 1),
            t2=(0.01, 255),
            t2_min=(0.01, 255),
            t2_max=(self.t2_min, 255),
            noise=(0, 255),
            representatives=(2, 256),
            prune=(0, 1000),
            cap=(0.001, 1e9),
            frequencies=(0, 1),
            eta=(0, 1000),
            edges=(0, 1000),
            icm=(0, 1000),
            burst=(1, 1000),
        )
