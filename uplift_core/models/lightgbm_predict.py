"""LightGBM's trees in the forest's form, whose kernel predicts many times faster."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.forest.binning import BLANK, MAX_BINS, Binning
from uplift_core.forest.nodes import link_nodes
from uplift_core.forest.trees import Trees

MAX_EDGES = MAX_BINS - 2
# The bits of a split's `decision_type`.
CATEGORICAL, BLANKS_LEFT, ZERO_IS_BLANK, SAW_BLANKS = 1, 2, 4, 8


@dataclass(frozen=True, eq=False)
class Translation:
    features: Ints  # those that some tree splits on
    binning: Binning
    trees: Trees
    logistic: bool

    def predict(self, x: Floats, n_jobs: int | None, raw: bool) -> Floats:
        bins = self.binning.transform(x.T[self.features].T, n_jobs)
        scores = self.trees.predict(bins, n_jobs)[:, 0] * len(self.trees)
        return np.asarray(expit(scores)) if self.logistic and not raw else scores


def translate(model: str) -> Translation | None:
    """From `Booster.model_to_string()`. None where bytes and plain leaves cannot express it."""
    objective, kinds = _lines(model, "objective"), _numbers(model, "decision_type", int)
    is_plain = objective in (["regression"], ["binary sigmoid:1"])
    is_exotic = "\naverage_output\n" in model or "1" in _lines(model, "is_linear")
    if not is_plain or is_exotic or len(kinds) == 0 or (kinds & ZERO_IS_BLANK).any():
        return None
    features, feature = np.unique(_numbers(model, "split_feature", int), return_inverse=True)
    thresholds, is_set = _numbers(model, "threshold", float), (kinds & CATEGORICAL) > 0
    # Each split's last value to go left. A category's is its code.
    last_left, sets = _largest_float32_within(thresholds), _categories_going_left(model)
    last_left[is_set] = [members.max(initial=0) for members in sets]
    edges = np.full((len(features), MAX_BINS), np.inf, np.float32)
    categorical, first_right = np.bincount(feature, is_set) > 0, np.empty(len(kinds), int)
    for place in range(len(features)):
        own = last_left[feature == place]
        cuts = np.arange(own.max() + 1) if categorical[place] else np.unique(own)
        if len(cuts) > MAX_EDGES:
            return None
        edges[place, : len(cuts)] = cuts
        first_right[feature == place] = np.searchsorted(cuts, own) + 2
    right = np.arange(MAX_BINS) >= first_right[:, None]
    # LightGBM reads a blank as zero in a feature that had none in training.
    right[:, BLANK] = np.where(kinds & SAW_BLANKS, kinds & BLANKS_LEFT == 0, thresholds < 0)
    for split, members in zip(np.flatnonzero(is_set), sets, strict=True):
        right[split] = True
        right[split, members + 1] = False
    trees = _lay_out(model, feature, right, keep_rules=bool(is_set.any()))
    return Translation(features, Binning(edges, categorical), trees, objective != ["regression"])


def _lay_out(model: str, feature: Ints, right: Flags, keep_rules: bool) -> Trees:
    """A tree's split i gets the nodes 2i + 1 and 2i + 2 for its children."""
    leaves = _numbers(model, "num_leaves", int)
    starts, first_leaf = np.cumsum([0, *2 * leaves - 1]), np.cumsum([0, *leaves])
    first_split = first_leaf - np.arange(len(first_leaf))
    tree = np.repeat(np.arange(len(leaves)), leaves - 1)
    left_child = 2 * (np.arange(len(tree)) - first_split[tree]) + 1
    split_nodes, leaf_nodes = starts[tree], np.repeat(starts[:-1], leaves)
    for side, name in enumerate(("left_child", "right_child")):
        # LightGBM numbers a tree's splits 0, 1, ... and its leaves -1, -2, ...
        child, node = _numbers(model, name, int), starts[tree] + left_child + side
        split_nodes[(first_split[tree] + child)[child >= 0]] = node[child >= 0]
        leaf_nodes[(first_leaf[tree] + ~child)[child < 0]] = node[child < 0]

    def by_node(nodes: Ints, entries: np.ndarray) -> np.ndarray:
        spread = np.zeros((starts[-1], *entries.shape[1:]), entries.dtype)
        spread[nodes] = entries
        return spread

    children = np.arange(starts[-1]) - np.repeat(starts[:-1], np.diff(starts))
    children[split_nodes] = left_child
    rules = by_node(split_nodes, np.packbits(right, axis=1, bitorder="little").view(np.uint64))
    rows = _numbers(model, "internal_count", np.float32)
    return Trees(
        links=link_nodes(children, by_node(split_nodes, feature), rules),
        rules=rules if keep_rules else rules[:0],
        traffic=by_node(split_nodes, rows / rows[first_split[tree]].clip(1)),
        values=by_node(leaf_nodes, _numbers(model, "leaf_value", float)[:, None]),
        starts=starts,
        seeds=np.zeros(len(leaves), np.int64),
        row_share=1.0,
        features=int(feature.max()) + 1,
    )


def _categories_going_left(model: str) -> list[Ints]:
    """For each split on a set, in order. Each tree's sets are one row of 32-bit words."""
    sets: list[Ints] = []
    for bounds, words in zip(
        _lines(model, "cat_boundaries"), _lines(model, "cat_threshold"), strict=True
    ):
        bits = np.unpackbits(np.array(words.split(), "<u4").view(np.uint8), bitorder="little")
        ends = [32 * int(bound) for bound in bounds.split()]
        sets += [bits[start:stop].nonzero()[0] for start, stop in pairwise(ends)]
    return sets


def _largest_float32_within(thresholds: Floats) -> Floats:
    thresholds = thresholds.clip(max=float(np.finfo(np.float32).max))
    nearest = thresholds.astype(np.float32)
    return np.where(nearest <= thresholds, nearest, np.nextafter(nearest, np.float32(-np.inf)))


def _lines(model: str, name: str) -> list[str]:
    return re.findall(f"\n{name}=(.*)", model)


def _numbers(model: str, name: str, kind: type) -> np.ndarray:
    """Every tree's, end to end."""
    return np.array(" ".join(_lines(model, name)).split(), kind)
