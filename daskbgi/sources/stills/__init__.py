"""Image files.

``images`` opens one file, through imageio or, for a TIFF, through ``tiffs``. ``exif`` reads when
a photograph was taken, ``tags`` what its background keeps, and ``recording`` makes one recording
of many files.
"""

from daskbgi.sources.stills.images import read_image, read_levels
from daskbgi.sources.stills.recording import Stills

__all__ = ["Stills", "read_image", "read_levels"]
