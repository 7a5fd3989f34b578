"""Chooses a node's split among some features, from their histograms.

A large node has histograms of every feature, so only its smaller child is counted: the larger
one's are the difference. A small node counts just the features that it tries.
"""

from typing import NamedTuple

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.forest.histogram import (
    BATCH,
    ROW,
    count_of,
    count_rows,
    subtract,
    sum_of,
    weigh_rows,
)
from uplift_core.forest.sampling import scramble
from uplift_core.forest.splitting import (
    NO_SPLIT,
    Cuts,
    Histogram,
    Parent,
    SplitSettings,
    best_split,
    shrunk_mean,
)

# Counting every feature pays only if a node tries at least one in this many.
MOST_UNTRIED = 4


class TreeSample(NamedTuple):
    columns: Ints  # (features, rows) uint8
    records: Ints
    weight: Floats  # empty where all rows count alike
    bin_counts: Ints
    categorical: Flags


class Histograms(NamedTuple):
    """(shelves, batches, arms, BATCH, ROW). A smaller child uses the shelf after its parent's."""

    cells: Ints
    mass: Floats
    in_order: Ints  # all features, padded to whole batches
    shuffled: Ints
    large: int  # the rows of a large node


class Node(NamedTuple):
    number: int
    start: int
    stop: int
    depth: int
    shelf: int
    has_every_feature: bool


@kernel
def make_histograms(sample: TreeSample, settings: SplitSettings, max_features: int) -> Histograms:
    """With the root's, if it is large."""
    features, rows = sample.columns.shape
    batches, tried = -(-features // BATCH), -(-max_features // BATCH)
    large = ROW * settings.arms * batches // tried if batches <= MOST_UNTRIED * tried else rows + 1
    # Each shelf's nodes have at most half the rows of those on the one before.
    shelves, batches = (int(np.log2(rows // large)) + 2, batches) if rows >= large else (1, 1)
    cells = np.empty((shelves, batches, settings.arms, BATCH, ROW), np.int64)
    mass = np.empty((shelves, batches, settings.arms, BATCH, ROW if settings.weighted else 0))
    in_order = (np.arange(features + BATCH) % features).astype(np.uint32)
    histograms = Histograms(cells, mass, in_order, in_order.copy(), large)
    if rows >= large:
        _count_all(sample, sample.records, histograms, 0)
    return histograms


@inner_kernel
def hand_down(sample: TreeSample, smaller_child: Ints, histograms: Histograms, shelf: int) -> None:
    """Leaves the larger child's histograms on the parent's `shelf`, and the other's on the next."""
    _count_all(sample, smaller_child, histograms, shelf + 1)
    subtract(histograms.cells[shelf], histograms.cells[shelf + 1])
    subtract(histograms.mass[shelf], histograms.mass[shelf + 1])


@inner_kernel
def choose_split(
    sample: TreeSample,
    records: Ints,
    histograms: Histograms,
    workspace: tuple[Parent, Cuts],
    settings: SplitSettings,
    prior: Floats,
    search: tuple[Node, int, int],
    rule: Ints,
) -> int:
    """The feature to split on, with its rule written to `rule`; -1 where nothing gains."""
    node, max_features, seed = search
    drawn, features = histograms.shuffled, len(sample.bin_counts)
    cells, mass = histograms.cells[node.shelf], histograms.mass[node.shelf]
    offer = 1 + scramble(seed, -1) % (settings.arms - 1) if settings.arms > 1 else 0
    best, chosen, tried = NO_SPLIT, -1, 0
    # Drawing goes on past `max_features` while every feature so far was too lopsided to cut.
    while tried < features and (tried < max_features or best == NO_SPLIT):
        size = min(BATCH, (max_features if tried < max_features else features) - tried)
        for slot in range(tried, tried + size):
            other = slot + scramble(seed, slot) % (features - slot)
            drawn[slot], drawn[other] = drawn[other], drawn[slot]
        if not node.has_every_feature:
            _count(sample, records, drawn[tried : tried + BATCH], cells[0], mass[0])
        if tried == 0 and not _total(
            cells[0], mass[0], workspace[0], settings, prior, node.depth == 0
        ):
            return -1
        for turn in range(size):
            feature = int(np.int64(drawn[tried + turn]))
            batch, slot = divmod(feature if node.has_every_feature else turn, BATCH)
            histogram = Histogram(cells[batch], mass[batch], slot, sample.bin_counts[feature])
            categorical = sample.categorical[feature]
            score = best_split(histogram, categorical, offer, workspace, settings, best, rule)
            if score > best:
                best, chosen = score, feature
        tried += size
    return chosen if best > 0 else -1


@inner_kernel
def _count_all(sample: TreeSample, records: Ints, histograms: Histograms, shelf: int) -> None:
    for batch in range(histograms.cells.shape[1]):
        features = histograms.in_order[batch * BATCH : (batch + 1) * BATCH]
        _count(
            sample, records, features, histograms.cells[shelf, batch], histograms.mass[shelf, batch]
        )


@inner_kernel
def _count(sample: TreeSample, records: Ints, batch: Ints, cells: Ints, mass: Floats) -> None:
    count_rows(records, sample.columns, batch, cells)
    if len(sample.weight):
        weigh_rows(records, sample.columns, batch, sample.weight, mass)


@inner_kernel
def _total(
    cells: Ints, mass: Floats, parent: Parent, settings: SplitSettings, prior: Floats, is_root: bool
) -> bool:
    """Fill in `parent`, and say whether each arm has rows enough for two children."""
    for arm in range(settings.arms):
        cell, weight = 0, 0.0
        for bin_ in range(ROW):
            cell += cells[arm, 0, bin_]
        for bin_ in range(mass.shape[2]):
            weight += mass[arm, 0, bin_]
        if count_of(cell) < 2 * settings.min_arm:
            return False
        weight = weight if settings.weighted else count_of(cell)
        toward = sum_of(cell) * settings.unit / weight if is_root else prior[arm]
        parent.cells[arm], parent.mass[arm] = cell, weight
        parent.means[arm] = shrunk_mean(cell, weight, toward, settings)
    return True
