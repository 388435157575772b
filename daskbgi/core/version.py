"""The version, apart from the package's top so that any room can import it."""

__version__ = "0.1.0"
