"""How rough a patch is, by its cosine spectrum. Both published methods prefer smooth ones."""

from functools import cache

import numpy as np

from daskbgi.core.frames import Array


@cache
def _basis(size: int) -> Array:
    """Return the orthonormal DCT-II matrix: on blocks, two products are quicker than an FFT."""
    frequency, position = np.ogrid[:size, :size]
    basis = np.cos(np.pi * frequency * (position + 0.5) / size) * np.sqrt(2 / size)
    basis[0] /= np.sqrt(2)
    return basis.astype(np.float32)


@cache
def _counted(rows: int, columns: int, share: float) -> Array:
    """Mark the first ``share`` of the coefficients of a zig-zag scan, without DC."""
    down, across = np.indices((rows, columns))
    zigzag = np.where((down + across) % 2, down, across)
    order = np.lexsort((zigzag.ravel(), (down * columns + across * rows).ravel()))
    counted = np.zeros(rows * columns, np.float32)
    counted[order[1 : round(share * rows * columns)]] = 1
    return counted


def dct_energy(patches: Array, share: float = 1.0) -> Array:
    """Sum the absolute DCT coefficients of each of ``patches`` (..., channels, rows, columns).

    DC is left out, and so is all but the lowest ``share`` of the frequencies.
    """
    rows, columns = patches.shape[-2:]
    spectra = _basis(rows) @ patches.astype(np.float32, copy=False) @ _basis(columns).T
    sizes = np.abs(spectra, out=spectra).reshape(*patches.shape[:-2], rows * columns)
    return (sizes @ _counted(rows, columns, share)).sum(axis=-1)
