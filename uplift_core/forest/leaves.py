"""What a tree predicts: each node's mean outcome by arm, shrunk toward its parent's."""

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import kernel

ROWS, MASS, SUM = range(3)
# The level that the arms share is far easier to estimate than their differences.
MAX_LEVEL_SHRINKAGE = 20.0


@kernel
def node_totals(
    children: Ints, leaves: Ints, rows: Ints, arm: Ints, arms: int, y: Floats, weight: Floats
) -> Floats:
    """(nodes, arms, 3): the ROWS, their MASS and their weighted SUM of y under each node."""
    totals = np.zeros((len(children), arms, 3))
    for place in range(len(rows)):
        row, leaf = rows[place], leaves[place]
        mass = weight[row] if len(weight) else 1.0
        totals[leaf, np.uint8(arm[row]), ROWS] += 1
        totals[leaf, np.uint8(arm[row]), MASS] += mass
        totals[leaf, np.uint8(arm[row]), SUM] += mass * y[row]
    for node in range(len(children) - 1, -1, -1):
        left = children[node]
        if left != node:
            for k in range(arms):
                for total in range(3):
                    totals[node, k, total] = totals[left, k, total] + totals[left + 1, k, total]
    return totals


@kernel
def node_means(children: Ints, totals: Floats, overall: Floats, shrinkages: Floats) -> Floats:
    """(nodes, shrinkages, arms) float32. The root holds `overall`, the means of all rows.

    All arms of a node move from the parent by the same fraction. Were the smaller arm shrunk
    more, a difference in base rate between two nodes would pass for uplift.
    """
    nodes, arms, _ = totals.shape
    means = np.empty((nodes, len(shrinkages), arms), np.float32)
    for arm in range(arms):
        means[0, :, arm] = overall[arm]
    for parent in range(nodes):
        left = children[parent]
        for node in range(left, left + 2 if left != parent else left):
            scarcity = mass = 0.0
            for arm in range(arms):
                scarcity += 1 / totals[node, arm, ROWS] / arms
                mass += totals[node, arm, MASS]
            for option, shrinkage in enumerate(shrinkages):
                for arm in range(arms):
                    means[node, option, arm] = means[parent, option, arm]
                if np.isinf(scarcity):
                    continue
                level = 0.0
                for arm in range(arms):
                    expected = totals[node, arm, MASS] * means[parent, option, arm]
                    level += (totals[node, arm, SUM] - expected) / mass
                level_trust = 1 / (1 + min(shrinkage, MAX_LEVEL_SHRINKAGE) * scarcity)
                trust = 1 / (1 + shrinkage * scarcity)
                for arm in range(arms):
                    seen = totals[node, arm, SUM] / totals[node, arm, MASS]
                    step = seen - means[parent, option, arm] - level
                    means[node, option, arm] += level_trust * level + trust * step
    return means
