"""Labelling a grid at least cost, by tree-reweighted message passing (Wainwright et al., 2005)."""

import numpy as np

from daskbgi.core.frames import Array

# Sweeps over all rows and all columns. More change hardly a label.
SWEEPS = 6
_HALF = np.float32(0.5)


def regrets(costs: Array, across: Array, down: Array, most: int | None = None) -> Array:
    """Return each label's approximate least total cost, less that of its location's best label.

    Parameters
    ----------
    costs
        (problems, rows, columns, labels): several problems are solved at once.
    across, down
        (rows, columns - 1, labels, labels) and (rows - 1, columns, labels, labels): the cost of
        a label beside the label to its right, and above the label below it.
    most
        If only the best labels matter: sweep until none changes, and at most this often.
    """
    costs = costs.transpose(1, 3, 0, 2).astype(np.float32, order="C")  # rows, labels, problems, ...
    turned = np.ascontiguousarray(costs.swapaxes(0, 3))
    vertical, horizontal = _Chains(down, costs), _Chains(across.swapaxes(0, 1), turned)
    before = None
    for _ in range(most or SWEEPS):
        horizontal.sweep(turned + vertical.incoming().swapaxes(0, 3))
        vertical.sweep(rest := costs + horizontal.incoming().swapaxes(0, 3))
        total = rest + vertical.incoming()
        if most:
            best = total.argmin(axis=1)
            if before is not None and np.array_equal(before, best):
                break
            before = best
    return (total - total.min(axis=1, keepdims=True)).transpose(2, 0, 3, 1)


class _Chains:
    """The messages along all rows or along all columns, forward and backward."""

    def __init__(self, pairs: Array, costs: Array) -> None:
        self.pairs = np.ascontiguousarray(pairs.transpose(0, 2, 3, 1))[:, :, :, None]
        self.forward, self.backward = np.zeros((2, *costs.shape), np.float32)

    def incoming(self) -> Array:
        return self.forward + self.backward

    def sweep(self, costs: Array) -> None:
        _send(costs - self.backward, self.pairs, self.forward)
        _send((costs - self.forward)[::-1], self.pairs[::-1].swapaxes(1, 2), self.backward[::-1])


def _send(rest: Array, pairs: Array, messages: Array) -> None:
    belief, sums = np.empty(rest.shape[1:], np.float32), None
    for own, pair, last, coming in zip(rest, pairs, messages, messages[1:], strict=False):
        np.add(own, last, out=belief)
        belief *= _HALF  # each location lies on two chains
        sums = np.add(belief[:, None], pair, out=sums)
        np.minimum.reduce(sums, axis=0, out=coming)
    messages -= messages.min(axis=1, keepdims=True)
