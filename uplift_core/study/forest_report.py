"""How a forest's score grew with its trees, and what those trees look like."""

from dataclasses import dataclass

import numpy as np

from uplift_core.forest.ensemble import spread_blocks
from uplift_core.metrics.ranking import Ranking
from uplift_core.models.forest import UpliftForest, binned
from uplift_core.models.sample import Sample

CHECKPOINTS = 10


@dataclass(frozen=True)
class ForestReport:
    """`qini` is out of bag and per 1,000 rows, for each offer, at each count in `trees`.

    It is empty when every tree saw every row. `depths` and `leaves` have an entry a tree.
    """

    trees: list[int]
    qini: dict[str, list[float]]
    depths: list[int]
    leaves: list[int]
    shrinkage: float


def describe_forest(forest: UpliftForest, sample: Sample) -> ForestReport:
    """`sample` holds the rows that it was trained on."""
    trees, depths = forest.trees_, forest.trees_.leaf_depths()
    counts = np.unique(np.geomspace(1, len(trees), CHECKPOINTS).round().astype(int)).tolist()
    blocks = spread_blocks(len(sample))
    seen = sample.take(np.r_[tuple(blocks)])
    bins = binned(sample, forest.max_bins, forest.n_jobs).bins
    qini: dict[str, list[float]] = {}
    for count in counts if trees.row_share < 1 else ():
        means = trees.first(count).predict_out_of_bag(bins, forest.n_jobs, blocks)
        for offer in range(1, sample.arms):
            rows = seen.rows_of(0, offer)
            treated = seen.arm[rows] == offer
            if treated.any() and not treated.all():
                score, weight = means[rows, offer] - means[rows, 0], seen.weights[rows]
                area = Ranking(seen.y[rows], treated, score, weight).curves.area_over_random("qini")
                qini.setdefault(sample.arm_names[offer], []).append(1000 * area / len(rows))
    deepest, leaves = [int(tree.max()) for tree in depths], [len(tree) for tree in depths]
    return ForestReport(counts, qini, deepest, leaves, forest.shrinkage_)
