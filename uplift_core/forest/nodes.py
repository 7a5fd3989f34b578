"""A tree in memory, and the way of rows through it.

A node is NODE_WORDS uint64: a link (its feature above the index of its left child), then its
rule. The right child follows the left, and both come after their parent. A leaf links to
itself with an empty rule, so that rows which have arrived can keep stepping.
"""

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.forest.splitting import RULE_WORDS, goes_right

RULE = 1
NODE_WORDS = RULE + RULE_WORDS
LANES = 64


@inner_kernel
def link(left_child: int, feature: int) -> np.uint64:
    return np.uint64((feature << 32) | left_child)


def left_children(nodes: Ints) -> Ints:
    return (nodes[:, 0] & np.uint64(2**32 - 1)).astype(np.int64)


def split_features(nodes: Ints) -> Ints:
    return (nodes[:, 0] >> np.uint64(32)).astype(np.int64)


@kernel
def find_leaves(nodes: Ints, bins: Ints, rows: Ints) -> Ints:
    """Rows descend a level at a time in small groups, so that their memory reads overlap."""
    leaves = np.zeros(len(rows), np.uint32)
    for first in range(0, len(rows), LANES):
        _descend(nodes, bins, rows[first : first + LANES], leaves[first : first + LANES])
    return leaves


@inner_kernel
def _descend(nodes: Ints, bins: Ints, rows: Ints, at: Ints) -> None:
    moved = np.uint32(1)
    while moved:
        moved = np.uint32(0)
        for lane in range(len(rows)):
            node = nodes[at[lane]]
            bin_ = bins[rows[lane], node[0] >> np.uint64(32)]
            child = np.uint32(np.uint32(node[0]) + goes_right(node[RULE:], bin_))
            moved |= child ^ at[lane]
            at[lane] = child


@kernel
def node_depths(children: Ints) -> Ints:
    depths = np.zeros(len(children), np.int64)
    for node, left in enumerate(children):
        if left != node:
            depths[left : left + 2] = depths[node] + 1
    return depths
