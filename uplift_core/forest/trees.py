"""Grown trees, and their predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import kernel, row_blocks, thread_map
from uplift_core.forest.nodes import (
    CARRY,
    Tree,
    find_leaves,
    left_children,
    node_depths,
    split_features,
)
from uplift_core.forest.sampling import rows_between
from uplift_core.forest.splitting import RULE_WORDS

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
    depths: Ints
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
            and len(self.values) == len(self.links)
            and len(self.seeds) == len(self.depths) == len(sizes)
            and self.starts[0] == 0
            and sizes.min() > 0
        ):
            raise ValueError("The trees' arrays do not fit together.")
        children, own = left_children(self.links), self._own_index()
        inside = (children > own) & (children + 1 < np.repeat(sizes, sizes))
        steps_on = (
            self.rules.any(axis=1) if len(self.rules) else (self.links >> CARRY).astype(np.uint8)
        )
        is_leaf = (children == own) & (steps_on == 0)
        if not (inside | is_leaf).all() or split_features(self.links).max() >= self.features:
            raise ValueError("A tree links to a node or feature that does not exist.")

    def __len__(self) -> int:
        return len(self.seeds)

    def _own_index(self) -> Ints:
        return np.arange(len(self.links)) - np.repeat(self.starts[:-1], np.diff(self.starts))

    @classmethod
    def of(
        cls, grown: Sequence[Tree], values: Floats, seeds: Ints, row_share: float, features: int
    ) -> "Trees":
        links, rules, depths = zip(*grown, strict=True)
        starts = np.cumsum([0, *map(len, links)])
        nodes = np.concatenate(links), np.concatenate(rules), np.array(depths)
        return cls(*nodes, values, starts, seeds, row_share, features)

    def first(self, trees: int) -> "Trees":
        end = self.starts[trees]
        return replace(
            self,
            links=self.links[:end],
            rules=self.rules[:end],
            depths=self.depths[:trees],
            values=self.values[:end],
            starts=self.starts[: trees + 1],
            seeds=self.seeds[:trees],
        )

    def predict(self, bins: Ints, n_jobs: int | None = None) -> Floats:
        return self._average(bins, 0.0, row_blocks(len(bins), BLOCK_ROWS), n_jobs)

    def predict_out_of_bag(
        self, bins: Ints, n_jobs: int | None = None, blocks: list[slice] | None = None
    ) -> Floats:
        """For the training rows (or `blocks` of them), by the trees that did not see them.

        A row that every tree saw gets the root's value.
        """
        blocks = blocks or row_blocks(len(bins), BLOCK_ROWS)
        return self._average(bins, self.row_share, blocks, n_jobs)

    def _average(
        self, bins: Ints, lowest_draw: float, blocks: list[slice], n_jobs: int | None
    ) -> Floats:
        if bins.shape[1] != self.features:
            raise ValueError("These trees were grown on other features.")
        trees = (self.links, self.rules, self.depths, self.values, self.starts, self.seeds)
        parts = thread_map(
            lambda rows: _average_block(trees, bins, rows.start, rows.stop, lowest_draw),
            blocks or [slice(0, 0)],
            n_jobs,
        )
        return np.concatenate(parts)

    def leaf_depths(self) -> list[Ints]:
        """For each tree, the depth of each of its leaves."""
        trees = np.split(left_children(self.links), self.starts[1:-1])
        return [node_depths(tree)[tree == np.arange(len(tree))] for tree in trees]


@kernel
def _average_block(
    trees: tuple[Ints, Ints, Ints, Floats, Ints, Ints],
    bins: Ints,
    start: int,
    stop: int,
    lowest_draw: float,
) -> Floats:
    links, rules, depths, values, starts, seeds = trees
    sums = np.zeros((values.shape[1], stop - start))
    votes = np.full(stop - start, 0 if lowest_draw > 0 else len(seeds), np.int32)
    rows: Ints = np.arange(start, stop).astype(np.uint32)
    places = rows - np.uint32(start)
    for tree in range(len(seeds)):
        if lowest_draw > 0:
            rows = rows_between(seeds[tree], start, stop, lowest_draw, 1.0)
            places = rows - np.uint32(start)
            for place in places:
                votes[place] += 1
        own = slice(starts[tree], starts[tree + 1])
        leaves = find_leaves(Tree(links[own], rules[own], depths[tree]), bins, rows)
        for output in range(len(sums)):
            total, own_values = sums[output], values[own, output]
            for found in range(len(rows)):
                total[places[found]] += own_values[leaves[found]]
    means = np.empty((stop - start, len(sums)))
    for output in range(len(sums)):
        for row, count in enumerate(votes):
            means[row, output] = sums[output, row] / count if count else values[0, output]
    return means
