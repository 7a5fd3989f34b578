"""Grown trees, and their predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.forest.nodes import Tree, left_children, node_depths, split_features
from uplift_core.forest.routing import find_leaves
from uplift_core.forest.rules import RULE_WORDS
from uplift_core.forest.sampling import rows_between
from uplift_core.parallel import row_blocks, thread_map

# Few enough rows that their bins stay in cache from one tree to the next.
BLOCK_ROWS = 16_384


@dataclass(frozen=True, eq=False)
class Trees:
    """All trees end to end; tree t is the nodes from starts[t] to starts[t + 1].

    values: (nodes, outputs) float32. Tree t saw the rows whose draw under seeds[t] is below
    `row_share`.
    """

    links: Ints
    rules: Ints
    traffic: Floats
    values: Floats
    starts: Ints
    seeds: Ints
    row_share: float
    features: int

    def __post_init__(self) -> None:
        # The kernels do not check their indices, and these arrays may come from a file.
        sizes = np.diff(self.starts)
        if not (
            self.links.shape == (self.starts[-1],)
            and self.rules.shape in ((len(self.links), RULE_WORDS), (0, RULE_WORDS))
            and len(self.values) == len(self.traffic) == len(self.links)
            and len(self.seeds) == len(sizes)
            and self.starts[0] == 0
            and sizes.min() > 0
        ):
            raise ValueError("The trees' arrays do not fit together.")
        children, own = left_children(self.links), self._own_index()
        inside = (children > own) & (children + 1 < np.repeat(sizes, sizes))
        if (
            not (inside | (children == own)).all()
            or split_features(self.links).max() >= self.features
        ):
            raise ValueError("A tree links to a node or feature that does not exist.")

    def __len__(self) -> int:
        return len(self.seeds)

    def _own_index(self) -> Ints:
        return np.arange(len(self.links)) - np.repeat(self.starts[:-1], np.diff(self.starts))

    @classmethod
    def of(
        cls, grown: Sequence[Tree], values: Floats, seeds: Ints, row_share: float, features: int
    ) -> "Trees":
        links, rules, traffic = zip(*grown, strict=True)
        starts = np.cumsum([0, *map(len, links)])
        nodes = np.concatenate(links), np.concatenate(rules), np.concatenate(traffic)
        return cls(*nodes, values, starts, seeds, row_share, features)

    def first(self, trees: int) -> "Trees":
        end = self.starts[trees]
        return replace(
            self,
            links=self.links[:end],
            rules=self.rules[:end],
            traffic=self.traffic[:end],
            values=self.values[:end],
            starts=self.starts[: trees + 1],
            seeds=self.seeds[:trees],
        )

    def predict(self, bins: Ints, n_jobs: int | None = None) -> Floats:
        return self._average(bins, 0.0, row_blocks(len(bins), BLOCK_ROWS), n_jobs, None)

    def predict_out_of_bag(
        self,
        bins: Ints,
        n_jobs: int | None = None,
        blocks: list[slice] | None = None,
        groups: Ints | None = None,
    ) -> Floats:
        """For the training rows (or `blocks` of them), by the trees that did not see them.

        A row that every tree saw gets the root's value.
        """
        blocks = blocks or row_blocks(len(bins), BLOCK_ROWS)
        return self._average(bins, self.row_share, blocks, n_jobs, groups)

    def _average(
        self,
        bins: Ints,
        lowest_draw: float,
        blocks: list[slice],
        n_jobs: int | None,
        groups: Ints | None,
    ) -> Floats:
        if bins.shape[1] != self.features:
            raise ValueError("These trees were grown on other features.")
        trees = (self.links, self.rules, self.traffic, self.values, self.starts, self.seeds)
        columns = np.ascontiguousarray(bins.T)
        ends = np.cumsum([0, *(rows.stop - rows.start for rows in blocks)])
        means = np.empty((ends[-1], self.values.shape[1]))

        def average(block: int) -> None:
            own = means[ends[block] : ends[block + 1]]
            _average_block(trees, columns, blocks[block].start, lowest_draw, groups, own)

        thread_map(average, range(len(blocks)), n_jobs)
        return means

    def leaf_depths(self) -> list[Ints]:
        """For each tree, the depth of each of its leaves."""
        trees = np.split(left_children(self.links), self.starts[1:-1])
        return [node_depths(tree)[tree == np.arange(len(tree))] for tree in trees]


@kernel
def _average_block(
    trees: tuple[Ints, Ints, Floats, Floats, Ints, Ints],
    columns: Ints,
    start: int,
    lowest_draw: float,
    groups: Ints | None,
    means: Floats,
) -> None:
    links, rules, traffic, values, starts, seeds = trees
    stop, outputs = start + len(means), means.shape[1]
    votes = np.full(len(means), 0 if lowest_draw > 0 else len(seeds), np.int32)
    rows: Ints = np.arange(start, stop).astype(np.uint32)
    means.fill(0.0)
    for tree in range(len(seeds)):
        if lowest_draw > 0:
            rows = rows_between(seeds[tree], start, stop, lowest_draw, 1.0, groups)
            for row in rows:
                votes[np.uint32(row - start)] += 1
        own = slice(starts[tree], starts[tree + 1])
        leaves = find_leaves(Tree(links[own], rules[own], traffic[own]), columns, rows)
        # The usual widths are named, so that the compiler unrolls them.
        if outputs == 1:
            _add_values(values[own], leaves, rows, start, means, 1)
        elif outputs == 2:
            _add_values(values[own], leaves, rows, start, means, 2)
        elif outputs == 3:
            _add_values(values[own], leaves, rows, start, means, 3)
        else:
            _add_values(values[own], leaves, rows, start, means, outputs)
    for row, count in enumerate(votes):
        for output in range(outputs):
            means[row, output] = means[row, output] / count if count else values[0, output]


@inner_kernel
def _add_values(
    values: Floats, leaves: Ints, rows: Ints, start: int, sums: Floats, outputs: int
) -> None:
    width, flat_values, flat_sums = np.uint64(outputs), values.flat, sums.flat
    for found in range(len(rows)):
        source, target = leaves[found] * width, np.uint32(rows[found] - start) * width
        for output in range(width):
            flat_sums[target + output] += flat_values[source + output]
