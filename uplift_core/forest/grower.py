"""Grows the splits of one tree, depth first.

A node's records are one contiguous run, and a split moves them to the other of two buffers.
"""

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.forest.choosing import Node, TreeSample, choose_split, hand_down, make_histograms
from uplift_core.forest.histogram import place_of
from uplift_core.forest.nodes import MAX_NODES, Tree, leaf_link, link_goes_right, split_link
from uplift_core.forest.rules import RULE_WORDS, goes_right
from uplift_core.forest.sampling import scramble
from uplift_core.forest.splitting import SplitSettings, make_room


@kernel
def grow_tree(
    sample: TreeSample, settings: SplitSettings, max_depth: int, max_features: int, seed: int
) -> Tree:
    rows = len(sample.records)
    most = min(2 * (rows // settings.min_leaf) + 1, MAX_NODES)
    links, rules = np.empty(most, np.uint64), np.empty((most, RULE_WORDS), np.uint64)
    traffic, buffers = np.empty(most, np.float32), (sample.records, np.empty_like(sample.records))
    histograms, workspace = (
        make_histograms(sample, settings, max_features),
        make_room(settings.arms),
    )
    # Row d holds the arm means of the latest node at depth d - 1: the prior of its children.
    priors = np.zeros((max_depth + 2, settings.arms))
    pending, used = [Node(0, 0, rows, 0, 0, rows >= histograms.large)], 1
    while pending:
        node = pending.pop()
        number, start, stop, depth, shelf, _ = node
        records, rule, feature = buffers[depth % 2][start:stop], rules[number], -1
        if depth < max_depth and stop - start >= 2 * settings.min_leaf and used + 2 <= most:
            search = (node, max_features, scramble(seed, -1 - number))
            feature = choose_split(
                sample, records, histograms, workspace, settings, priors[depth], search, rule
            )
        if feature < 0:
            links[number], rules[number], traffic[number] = leaf_link(number), 0, 0
            continue
        for arm, mean in enumerate(workspace[0].means):
            priors[depth + 1, arm] = mean
        links[number], traffic[number] = split_link(used, feature, rule), len(records) / rows
        spare, middle = buffers[(depth + 1) % 2], start
        if depth + 1 < max_depth:
            route = (links[number], rule, sample.categorical[feature])
            middle += partition(records, sample.columns[feature], route, spare[start:stop])
        small, big = (used, start, middle), (used + 1, middle, stop)
        if middle - start > stop - middle:
            small, big = big, small
        is_large = node.has_every_feature and big[2] - big[1] >= histograms.large
        if is_large:
            hand_down(sample, spare[small[1] : small[2]], histograms, shelf)
        pending.append(Node(*big, depth + 1, shelf, is_large))
        pending.append(Node(*small, depth + 1, shelf + is_large, is_large))
        used += 2
    kept_rules = rules[: used if sample.categorical.any() else 0]
    return Tree(links[:used].copy(), kept_rules.copy(), traffic[:used].copy())


@inner_kernel
def partition(records: Ints, column: Ints, route: tuple[np.uint64, Ints, bool], out: Ints) -> int:
    """Copy those that go left to the front of `out` and the rest to its back; count the former.

    `route` is the node's link, its rule, and whether that is a set of categories. Each record is
    written to both ends and one end advances, so there is no branch to mispredict.
    """
    link, rule, is_set = route
    left, right = np.uint64(0), np.uint64(len(records) - 1)
    for record in records:
        bin_ = column[place_of(record)]
        side = goes_right(rule, bin_) if is_set else link_goes_right(link, bin_)
        out[left] = record
        out[right] = record
        left += np.uint64(1) - side
        right -= side
    return int(np.int64(left))
