"""A tree in memory, and the way of rows through it.

A node's *link* is one uint64: from the top, its left child (24 bits), a carry (8), its feature
(24) and a turn (8). The right child follows the left, and both come after their parent.
 A leaf links to itself, so that rows which have arrived can keep stepping.

A threshold needs nothing but the link: the bin plus the carry overflows into the child's index
exactly when the row goes right. The turn is added first, to roll a blank round from bin 0 to 255
where blanks go right. Only a tree with categories keeps its nodes' rules as well.
"""

from typing import NamedTuple

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.forest.binning import BLANK, MAX_BINS
from uplift_core.forest.splitting import goes_right

MAX_NODES = 2**24
CHILD, CARRY, FEATURE = np.uint64(40), np.uint64(32), np.uint64(8)
LANES = 64


class Tree(NamedTuple):
    links: Ints
    rules: Ints  # (nodes, RULE_WORDS), or no rows
    depth: int


@inner_kernel
def leaf_link(node: int) -> np.uint64:
    return np.uint64(node) << CHILD


@inner_kernel
def split_link(left_child: int, feature: int, rule: Ints) -> np.uint64:
    first_right = 1
    while first_right < MAX_BINS and not goes_right(rule, first_right):
        first_right += 1
    blanks_right = 1 if goes_right(rule, BLANK) else 0
    carry, turn = (
        np.uint64(min(256 - first_right + blanks_right, 255)),
        np.uint64(255 * blanks_right),
    )
    return leaf_link(left_child) | (carry << CARRY) | (np.uint64(feature) << FEATURE) | turn


def left_children(links: Ints) -> Ints:
    return (links >> CHILD).astype(np.int64)


def split_features(links: Ints) -> Ints:
    return (links.astype(np.uint32) >> FEATURE).astype(np.int64)


@kernel
def find_leaves(tree: Tree, bins: Ints, rows: Ints) -> Ints:
    """Rows descend a level at a time in small groups, so that their memory reads overlap."""
    leaves = np.empty(len(rows), np.uint32)
    at, starts = np.empty(LANES, np.uint32), np.zeros(LANES, np.uint64)
    links, rules, cells = tree.links, tree.rules, bins.ravel()
    for first in range(0, len(rows), LANES):
        group, found = rows[first : first + LANES], leaves[first : first + LANES]
        for lane in range(len(group)):
            starts[lane] = np.uint64(group[lane]) * np.uint64(bins.shape[1])
        at[:] = 0
        for _ in range(tree.depth):
            if len(rules):
                for lane in range(LANES):
                    link = links[at[lane]]
                    bin_ = cells[starts[lane] + (np.uint32(link) >> FEATURE)]
                    at[lane] = (link >> CHILD) + goes_right(rules[at[lane]], bin_)
            else:
                for lane in range(LANES):
                    link = links[at[lane]]
                    bin_ = np.uint8(cells[starts[lane] + (np.uint32(link) >> FEATURE)] + link)
                    at[lane] = ((link >> CARRY) + bin_) >> np.uint64(8)
        for lane in range(len(group)):
            found[lane] = at[lane]
    return leaves


@kernel
def node_depths(children: Ints) -> Ints:
    depths = np.zeros(len(children), np.int64)
    for node, left in enumerate(children):
        if left != node:
            depths[left : left + 2] = depths[node] + 1
    return depths
