"""The parameters of ``auto``."""

from dataclasses import dataclass

from daskbgi.core.errors import UsageError
from daskbgi.methods.params import check_ranges


@dataclass(frozen=True)
class AutoParams:
    """The grid and the breadth of the search.

    Attributes
    ----------
    block
        The side of a location in preview pixels: even, from 4 to 32.
    candidates
        The most candidates that a location keeps, from 1 to 16.
    """

    block: int = 8
    candidates: int = 8

    def __post_init__(self) -> None:
        check_ranges(self, block=(4, 32), candidates=(1, 16))
        if self.block % 2:
            raise UsageError(f"block must be even, not {self.block}")
