"""A tree in memory.

A node's *link* is one uint64: from the top, its left child (24 bits), its feature (24), and the
length (8) and first bin (8) of its rule's first run. The right child follows the left, and both
come after their parent. A leaf links to itself.

A threshold needs nothing but the link. Only a tree with categories keeps its nodes' rules as well.
"""

from typing import NamedTuple

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.forest.rules import in_run, next_run

MAX_NODES = 2**24
CHILD, FEATURE, LENGTH = np.uint64(40), np.uint64(16), np.uint64(8)
FEATURE_MASK = np.uint64(2**24 - 1)


class Tree(NamedTuple):
    links: Ints
    rules: Ints  # (nodes, RULE_WORDS), or no rows
    traffic: Floats  # float32: the share of the tree's rows that each node splits; 0 at a leaf


@inner_kernel
def leaf_link(node: int) -> np.uint64:
    return np.uint64(node) << CHILD


@inner_kernel
def split_link(left_child: int, feature: int, rule: Ints) -> np.uint64:
    first, length = next_run(rule, 0)
    run = (np.uint64(length) << LENGTH) | np.uint64(first)
    return leaf_link(left_child) | (np.uint64(feature) << FEATURE) | run


@inner_kernel
def child_of(link: np.uint64) -> np.uint64:
    return link >> CHILD


@inner_kernel
def feature_of(link: np.uint64) -> np.uint64:
    return (link >> FEATURE) & FEATURE_MASK


@inner_kernel
def run_of(link: np.uint64) -> tuple[np.uint8, np.uint8]:
    return np.uint8(link), np.uint8(link >> LENGTH)


@inner_kernel
def link_goes_right(link: np.uint64, bin_: np.uint8) -> np.uint64:
    """For a threshold."""
    first, length = run_of(link)
    return np.uint64(in_run(bin_, first, length))


@kernel
def link_nodes(children: Ints, features: Ints, rules: Ints) -> Ints:
    """A leaf is its own child, with an empty rule."""
    links = np.empty(len(children), np.uint64)
    for node in range(len(children)):
        links[node] = split_link(children[node], features[node], rules[node])
    return links


def left_children(links: Ints) -> Ints:
    return (links >> CHILD).astype(np.int64)


def split_features(links: Ints) -> Ints:
    return ((links >> FEATURE) & FEATURE_MASK).astype(np.int64)


@kernel
def node_depths(children: Ints) -> Ints:
    depths = np.zeros(len(children), np.int64)
    for node, left in enumerate(children):
        if left != node:
            depths[left : left + 2] = depths[node] + 1
    return depths
