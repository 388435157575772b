"""What footage says about itself that is just as true of its background."""

from dataclasses import dataclass, field

# Pixels an inch that programs assume of a picture that does not say.
USUAL_DENSITY = 72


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


NO_TAGS = Tags()


def density_of(across: float, down: float) -> tuple[float, float] | None:
    """Return a density for a ratio that has no unit, or None if its pixels are square."""
    if across == down or min(across, down) <= 0:
        return None
    # JPEG holds only whole numbers, so they are kept large enough to be exact, or nearly.
    times = -(-USUAL_DENSITY // min(across, down)) if max(across, down) < 10_000 else 1000 / across
    return float(across * times), float(down * times)
