"""Grows the splits of one tree, depth first.

A node's records are one contiguous run, and a split moves them to the other of two buffers.
"""

from typing import NamedTuple

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.forest.binning import MAX_BINS
from uplift_core.forest.criteria import EUCLIDEAN
from uplift_core.forest.histogram import BATCH, count_of, count_rows, place_of, sum_of, weigh_rows
from uplift_core.forest.nodes import MAX_NODES, Tree, leaf_link, split_link
from uplift_core.forest.sampling import scramble
from uplift_core.forest.splitting import (
    NO_SPLIT,
    PARENT,
    RULE_WORDS,
    Sides,
    SplitSettings,
    best_split,
    goes_right,
    make_sides,
    shrunk_mean,
)


class TreeSample(NamedTuple):
    columns: Ints  # (features, rows) uint8
    records: Ints
    weight: Floats  # empty where all rows count alike
    bin_counts: Ints
    categorical: Flags


class Histograms(NamedTuple):
    features: Ints  # a shuffled list of all features, and room to pad the last batch
    cells: Ints  # (arms, BATCH, MAX_BINS)
    mass: Floats


@kernel
def grow_tree(
    sample: TreeSample, settings: SplitSettings, max_depth: int, max_features: int, seed: int
) -> Tree:
    features, rows = sample.columns.shape
    room = min(2 * (rows // settings.min_leaf) + 1, MAX_NODES)
    links, rules = np.empty(room, np.uint64), np.empty((room, RULE_WORDS), np.uint64)
    buffers = (sample.records, np.empty_like(sample.records))
    shape = (settings.arms, BATCH, MAX_BINS)
    drawn = (np.arange(features + BATCH) % features).astype(np.uint32)
    histograms = Histograms(drawn, np.zeros(shape, np.int64), np.zeros(shape))
    sides = make_sides(settings.arms)
    # Row d holds the arm means of the latest node at depth d - 1: the prior of its children.
    priors = np.zeros((max_depth + 2, settings.arms))
    pending = [(0, 0, rows, 0)]
    used, deepest = 1, 0
    while pending:
        node, start, stop, depth = pending.pop()
        records, rule = buffers[depth % 2][start:stop], rules[node]
        feature, deepest = -1, max(deepest, depth)
        if depth < max_depth and stop - start >= 2 * settings.min_leaf and used + 2 <= room:
            search = (max_features, scramble(seed, -1 - node), depth == 0)
            feature = _choose(
                sample, records, histograms, sides, settings, priors[depth], search, rule
            )
        if feature < 0:
            links[node], rules[node] = leaf_link(node), 0
            continue
        priors[depth + 1] = sides.means[PARENT]
        links[node] = split_link(used, feature, rule)
        spare = buffers[(depth + 1) % 2][start:stop]
        middle = start
        if depth + 1 < max_depth:
            middle += partition(records, sample.columns[feature], rule, spare)
        pending.append((used + 1, middle, stop, depth + 1))
        pending.append((used, start, middle, depth + 1))
        used += 2
    return Tree(links[:used].copy(), rules[: used * sample.categorical.any()].copy(), deepest)


@inner_kernel
def partition(records: Ints, column: Ints, rule: Ints, out: Ints) -> int:
    """Copy those that go left to the front of `out` and the rest to its back; count the former.

    Each record is written to both ends and one end advances, so there is no branch to mispredict.
    """
    left, right = np.uint64(0), np.uint64(len(records) - 1)
    for record in records:
        side = goes_right(rule, column[place_of(record)])
        out[left] = record
        out[right] = record
        left += np.uint64(1) - side
        right -= side
    return int(np.int64(left))


@inner_kernel
def _choose(
    sample: TreeSample,
    records: Ints,
    histograms: Histograms,
    sides: Sides,
    settings: SplitSettings,
    prior: Floats,
    search: tuple[int, int, bool],
    rule: Ints,
) -> int:
    """The feature to split on, with its rule written to `rule`; -1 where nothing gains."""
    max_features, seed, is_root = search
    drawn, features = histograms.features, len(sample.bin_counts)
    offer = 1 + scramble(seed, -1) % (settings.arms - 1) if settings.arms > 1 else 0
    best, chosen, tried = NO_SPLIT, -1, 0
    # Drawing goes on past `max_features` while every feature so far was too lopsided to cut.
    while tried < features and (tried < max_features or best == NO_SPLIT):
        size = min(BATCH, (max_features if tried < max_features else features) - tried)
        for slot in range(tried, tried + size):
            other = slot + scramble(seed, slot) % (features - slot)
            drawn[slot], drawn[other] = drawn[other], drawn[slot]
        _count(sample, records, drawn[tried : tried + BATCH], histograms, settings.weighted)
        if tried == 0 and not _total(histograms, sides, settings, prior, is_root):
            return -1
        for slot in range(size):
            feature = drawn[tried + slot]
            cells = histograms.cells[:, slot, : sample.bin_counts[feature]]
            mass, categorical = histograms.mass[:, slot], sample.categorical[feature]
            if settings.arms == 2 and settings.criterion == EUCLIDEAN and not settings.weighted:
                # The same search, but with constants that let the compiler unroll the usual case.
                usual = SplitSettings(2, EUCLIDEAN, False, *settings[3:])
                score = best_split(cells, mass, categorical, offer, sides, usual, best, rule)
            else:
                score = best_split(cells, mass, categorical, offer, sides, settings, best, rule)
            if score > best:
                best, chosen = score, int(np.int64(feature))
        tried += size
    return chosen if best > 0 else -1


@inner_kernel
def _count(
    sample: TreeSample, records: Ints, batch: Ints, histograms: Histograms, weighted: bool
) -> None:
    for cell in range(histograms.cells.size):
        histograms.cells.flat[cell] = 0
    count_rows(records, sample.columns, batch, histograms.cells)
    if weighted:
        histograms.mass.fill(0.0)
        weigh_rows(records, sample.columns, batch, sample.weight, histograms.mass)


@inner_kernel
def _total(
    histograms: Histograms, sides: Sides, settings: SplitSettings, prior: Floats, is_root: bool
) -> bool:
    """Fill in the PARENT side, and say whether each arm has rows enough for two children."""
    for arm in range(settings.arms):
        cell, mass = 0, 0.0
        for bin_ in range(MAX_BINS):
            cell += histograms.cells[arm, 0, bin_]
            if settings.weighted:
                mass += histograms.mass[arm, 0, bin_]
        if count_of(cell) < 2 * settings.min_arm:
            return False
        mass = mass if settings.weighted else count_of(cell)
        toward = sum_of(cell) * settings.unit / mass if is_root else prior[arm]
        sides.cells[PARENT, arm], sides.mass[PARENT, arm] = cell, mass
        sides.means[PARENT, arm] = shrunk_mean(cell, mass, toward, settings)
    return True
