"""Choosing a candidate at every location together, by tree-reweighted message passing."""

import numpy as np

from daskbgi.frames import Array


def regrets(costs: Array, across: Array, down: Array, sweeps: int) -> Array:
    """Return each label's approximate least total cost on a grid, less the best label's.

    Parameters
    ----------
    costs
        (rows, columns, labels).
    across, down
        (rows, columns - 1, labels, labels) and (rows - 1, columns, labels, labels): the cost of
        a label beside the label to its right, and above the label below it.
    """
    costs = costs.transpose(0, 2, 1)
    down = np.ascontiguousarray(down.transpose(0, 2, 3, 1))
    across = np.ascontiguousarray(across.transpose(1, 2, 3, 0))
    vertical = np.zeros((2, *costs.shape), np.float32)
    horizontal = np.zeros((2, *costs.T.shape), np.float32)
    for _ in range(sweeps):
        _sweep(costs.T + vertical.sum(axis=0).T, across, horizontal)
        _sweep(costs + horizontal.sum(axis=0).T, down, vertical)
    total = (costs + vertical.sum(axis=0) + horizontal.sum(axis=0).T).transpose(0, 2, 1)
    return total - total.min(axis=2, keepdims=True)


def _sweep(costs: Array, pairs: Array, messages: Array) -> None:
    """Pass messages along the first axis and back. Each location lies on two chains."""
    forward, backward = messages
    for order, table, ahead, behind in (
        (1, pairs, forward, backward),
        (-1, pairs.swapaxes(1, 2), backward, forward),
    ):
        table, ahead = table[::order], ahead[::order]
        rest = (costs - behind)[::order]
        for step, pair in enumerate(table):
            belief = 0.5 * (rest[step] + ahead[step])
            np.minimum.reduce(belief[:, None] + pair, axis=0, out=ahead[step + 1])
        ahead -= ahead.min(axis=1, keepdims=True)
