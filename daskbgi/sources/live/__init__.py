"""Live cameras: ``stream`` connects and decodes, and ``watching`` keeps samples of what it sees."""

from daskbgi.sources.live.watching import watched

__all__ = ["watched"]
