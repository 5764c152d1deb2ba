import itertools

import numpy as np
import pytest

from roombox.stereo.belief_propagation import min_marginals

NODES, STATES = 6, 4


def field(pairs, rng, coupling=1.0):
    unary = rng.random((NODES, STATES), np.float32)
    pairwise = np.float32(coupling) * rng.random((len(pairs), STATES, STATES), np.float32)
    states = np.array(list(itertools.product(range(STATES), repeat=NODES)))
    energies = unary[np.arange(NODES), states].sum(axis=1)
    energies += pairwise[np.arange(len(pairs)), states[:, pairs[:, 0]], states[:, pairs[:, 1]]].sum(axis=1)
    return unary, pairwise, states, energies


@pytest.mark.parametrize("seed", range(10))
def test_on_a_tree_the_min_marginals_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    pairs = rng.permutation(NODES)[rng.permutation([(rng.integers(node), node) for node in range(1, NODES)])]
    unary, pairwise, states, energies = field(pairs, rng)
    exact = np.array([[energies[column == state].min() for state in range(STATES)] for column in states.T])
    beliefs = min_marginals(unary, pairs, pairwise, NODES)
    np.testing.assert_allclose(beliefs - beliefs.min(axis=1, keepdims=True), exact - energies.min(), atol=1e-5)


def test_with_loops_it_nearly_always_finds_the_optimum_of_brute_force():
    grid = np.array([(0, 1), (0, 3), (1, 2), (1, 4), (2, 5), (3, 4), (4, 5)])
    found = greedy = 0
    for seed in range(40):
        unary, pairwise, states, energies = field(grid, np.random.default_rng(seed), coupling=0.5)
        best = states[energies.argmin()]
        found += (min_marginals(unary, grid, pairwise, 10).argmin(axis=1) == best).all()
        greedy += (unary.argmin(axis=1) == best).all()
    assert found >= 35 and greedy < 15
