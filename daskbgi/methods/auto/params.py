"""The parameters of ``auto``."""

from dataclasses import dataclass

from daskbgi.core.errors import UsageError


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
        if self.block % 2 or not 4 <= self.block <= 32:
            raise UsageError(f"block must be even and from 4 to 32, not {self.block}")
        if not 1 <= self.candidates <= 16:
            raise UsageError(f"candidates must be from 1 to 16, not {self.candidates}")
