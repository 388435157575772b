"""Principal component analysis of every location of a tile at once."""

import numpy as np

from daskbgi.core.frames import Array

# Directions tracked beyond those asked for, which make the last components accurate.
EXTRA_DIRECTIONS = 4
# Directions weaker than this share of the strongest variance are rounding error.
NEGLIGIBLE = 1e-10


def project(data: Array, components: int, passes: int = 2) -> tuple[Array, Array, Array]:
    """Project each location's samples on its own leading principal components.

    A subspace iteration (Halko, Martinsson and Tropp, 2011), as batched
    matrix products.

    Parameters
    ----------
    data
        float32 (locations, samples, features).
    components
        How many to keep. Fewer come back if there are fewer samples or features.
    passes
        Of the iteration. One gives good distances, and two give good single components.

    Returns
    -------
    scores
        float32 (locations, samples, components), the strongest first.
    variances
        (locations, components): the variance along each component.
    total
        (locations,): the variance along all directions together.
    """
    _, samples, features = data.shape
    centred = data - data.mean(axis=1, keepdims=True)
    across = centred.transpose(0, 2, 1)
    width = min(components + EXTRA_DIRECTIONS, samples, features)
    # A chirp mixes the samples as well as random numbers would, and is the same everywhere.
    chirp = np.sin(np.arange(1, samples * width + 1) ** 2.0)
    axes = across @ chirp.reshape(samples, width).astype(np.float32)
    for _ in range(passes):
        axes = across @ _orthonormal(centred @ axes)
    scores = centred @ _orthonormal(axes)
    energies, rotation = _eigen(scores)
    freedom = max(samples - 1, 1)
    total = np.einsum("lsf,lsf->l", centred, centred) / freedom
    scores = scores @ rotation[:, :, :components].astype(np.float32)
    return scores, np.maximum(energies[:, :components], 0) / freedom, total


def _eigen(columns: Array) -> tuple[Array, Array]:
    """Return the eigenvalues, largest first, and eigenvectors of the columns' Gram matrix."""
    exact = columns.astype(np.float64)
    values, vectors = np.linalg.eigh(exact.transpose(0, 2, 1) @ exact)
    return values[:, ::-1], vectors[:, :, ::-1]


def _orthonormal(columns: Array) -> Array:
    """Return orthonormal columns with the same span, by Cholesky QR with a tiny ridge."""
    exact = columns.astype(np.float64)
    gram = exact.transpose(0, 2, 1) @ exact
    diagonal = np.einsum("lii->li", gram)
    diagonal += NEGLIGIBLE * diagonal.max(axis=1, keepdims=True) + NEGLIGIBLE
    inverse = np.linalg.inv(np.linalg.cholesky(gram))
    return (exact @ inverse.transpose(0, 2, 1)).astype(np.float32)
