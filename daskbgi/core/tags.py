"""What footage says about itself that is just as true of its background."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

# Pixels an inch that programs assume of a picture that does not say.
USUAL_DENSITY = 72
# Times as wide as high, or the reverse, beyond which a pixel's aspect is a mistake.
MOST_ASPECT = 16


@dataclass(frozen=True)
class Tags:
    """How to show a picture, and whose it is.

    Attributes
    ----------
    profile
        The ICC profile, which says what colours the levels mean.
    density
        Pixels an inch, across and down. They differ where pixels are not square.
    exif
        The camera, the lens, the artist and the copyright, by their EXIF names.
    """

    profile: bytes | None = field(default=None, repr=False)
    density: tuple[float, float] | None = None
    exif: dict[str, str] = field(default_factory=dict)

    def profile_for(self, channels: int) -> bytes | None:
        """Return the profile if it suits grey or RGB. Another, as for CMYK, would spoil a file."""
        space = b"GRAY" if channels == 1 else b"RGB "
        return self.profile if self.profile and self.profile[16:20] == space else None


NO_TAGS = Tags()


def density_of(across: float, down: float) -> tuple[float, float] | None:
    """Return a density for a ratio that has no unit, or None for square or impossible pixels."""
    if across == down or not 0 < across < MOST_ASPECT * down < MOST_ASPECT**2 * across:
        return None
    # JPEG holds only whole numbers of 16 bits.
    ratio = Fraction(across / down).limit_denominator(1000)
    times = math.ceil(USUAL_DENSITY / min(ratio.numerator, ratio.denominator))
    return float(ratio.numerator * times), float(ratio.denominator * times)
