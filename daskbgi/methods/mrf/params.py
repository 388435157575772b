"""The parameters of ``mrf``."""

from dataclasses import dataclass

from daskbgi.methods.params import check_ranges


@dataclass(frozen=True)
class MrfParams:
    """docs/methods.md gives the paper's values, and the measurements behind our departures."""

    # The side of a location, in pixels.
    block: int = 16
    # Whether blocks are compared by their grey levels. The picture is in colour either way.
    grey: bool = True
    # A block joins a representative if their correlation is above t1, and their mean absolute
    # difference is below t2 levels. If t2 is None, it is measured in the footage.
    t1: float = 0.8
    t2: float | None = None
    # The bounds on a measured t2, which codecs take down to 0 and crowds take past 50.
    t2_min: float = 3.0
    t2_max: float = 10.0
    # A block that varies by less than this many levels is flat. If None, it is measured.
    noise: float | None = None
    # How many representatives each location keeps.
    representatives: int = 16
    # A representative with no more samples than this is a passer-by.
    prune: int = 2
    # A stay of more than this many seconds earns no more likelihood.
    cap: float = 5.0
    # The share of a clique's spectrum that counts.
    frequencies: float = 0.75
    # The prior's weight for each neighbour in a clique.
    eta: float = 1.0
    # The log odds that each level of a seam or an outline costs.
    edges: float = 0.1
    # The most passes of iterated conditional modes. The labels have mostly settled by then.
    icm: int = 5
    # How many consecutive frames are read at each place of a long clip.
    burst: int = 4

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
