"""Max-product belief propagation on a pairwise field. It works on energies, so it is min-sum."""

import numpy as np

from roombox.stereo.compiled import kernel


@kernel
def min_marginals(unary: np.ndarray, pairs: np.ndarray, pairwise: np.ndarray, sweeps: int) -> np.ndarray:
    """Node x state: the least energy with that node in that state, up to a constant for each node.

    `unary` is node x state, `pairs` is edge x 2 and `pairwise` is edge x state x state. A sweep goes along the edges
    and back. The answer is exact on a tree once the sweeps have crossed it.
    """
    states = unary.shape[1]
    beliefs = unary.copy()
    messages = np.zeros((2, len(pairs), states), np.float32)
    cavity, message = np.empty(states, np.float32), np.empty(states, np.float32)
    for sweep in range(2 * sweeps):
        back = sweep % 2
        for step in range(len(pairs)):
            edge = np.uint64(len(pairs) - 1 - step if back else step)
            sender, receiver = np.uint64(pairs[edge, back]), np.uint64(pairs[edge, 1 - back])
            for p in range(states):
                cavity[p] = beliefs[sender, p] - messages[1 - back, edge, p]
            least = np.float32(1e30)
            for q in range(states):
                best = np.float32(1e30)
                if back:
                    for p in range(states):
                        best = min(best, cavity[p] + pairwise[edge, q, p])
                else:
                    for p in range(states):
                        best = min(best, cavity[p] + pairwise[edge, p, q])
                message[q] = best
                least = min(least, best)
            for q in range(states):
                beliefs[receiver, q] += message[q] - least - messages[back, edge, q]
                messages[back, edge, q] = message[q] - least
    return beliefs
