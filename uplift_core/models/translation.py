"""LightGBM's trees in the forest's form, whose kernel predicts several times faster."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from uplift_core.arrays import Floats, Ints
from uplift_core.forest.binning import BLANK, MAX_BINS, Binning
from uplift_core.forest.nodes import Tree, leaf_link, node_depths, split_link
from uplift_core.forest.trees import Trees

Node = dict[str, Any]
MAX_EDGES = MAX_BINS - 2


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


def translate(model: dict[str, Any]) -> Translation | None:
    """From `Booster.dump_model()`. None for a model that bytes and plain leaves cannot express."""
    trees = [list(_level_order(tree["tree_structure"])) for tree in model["tree_info"]]
    nodes = [node for tree in trees for node in tree]
    splits = [node for node in nodes if "split_feature" in node]
    is_plain = model.get("objective") in ("regression", "binary sigmoid:1")
    is_exotic = any("leaf_coeff" in node or node.get("missing_type") == "Zero" for node in nodes)
    if not splits or not is_plain or is_exotic or model["average_output"]:
        return None

    features = sorted({node["split_feature"] for node in splits})
    edges = np.full((len(features), MAX_BINS), np.inf, np.float32)
    categorical = np.zeros(len(features), bool)
    for place, feature in enumerate(features):
        own = [node for node in splits if node["split_feature"] == feature]
        categorical[place] = own[0]["decision_type"] == "=="
        if categorical[place]:
            cuts = np.arange(max(max(_categories(node)) for node in own) + 1)
        else:
            cuts = np.unique([_edge(node) for node in own])
        if len(cuts) > MAX_EDGES:
            return None
        edges[place, : len(cuts)] = cuts

    binning = Binning(edges, categorical)
    grown = [_as_tree(tree, features, binning) for tree in trees]
    values = np.array([[node.get("leaf_value", 0.0)] for node in nodes], float)
    forest = Trees.of(grown, values, np.zeros(len(grown), np.int64), 1.0, len(features))
    return Translation(np.array(features), binning, forest, model["objective"] != "regression")


def _level_order(root: Node) -> Iterator[Node]:
    queue = [root]
    for node in queue:
        yield node
        if "split_feature" in node:
            queue += node["left_child"], node["right_child"]


def _categories(node: Node) -> list[int]:
    return [int(code) for code in str(node["threshold"]).split("||")]


def _edge(node: Node) -> np.float32:
    """The largest float32 that goes left."""
    threshold = min(node["threshold"], float(np.finfo(np.float32).max))
    edge = np.float32(threshold)
    return edge if float(edge) <= threshold else np.nextafter(edge, np.float32(-np.inf))


def _rule(node: Node, edges: Floats) -> Ints:
    right = np.ones(MAX_BINS, bool)
    if node["decision_type"] == "==":
        right[np.add(_categories(node), 1)] = False
    else:
        right[: np.searchsorted(edges, _edge(node)) + 2] = False
        # LightGBM reads a blank as zero in a feature that had none in training.
        saw_blanks = node["missing_type"] == "NaN"
        right[BLANK] = not node["default_left"] if saw_blanks else node["threshold"] < 0
    return np.packbits(right, bitorder="little").view(np.uint64)


def _as_tree(nodes: list[Node], features: list[int], binning: Binning) -> Tree:
    links, rules = (
        np.zeros(len(nodes), np.uint64),
        np.zeros((len(nodes), MAX_BINS // 64), np.uint64),
    )
    children, next_free = np.arange(len(nodes)), 1
    for number, node in enumerate(nodes):
        if "split_feature" not in node:
            links[number] = leaf_link(number)
            continue
        place = features.index(node["split_feature"])
        rules[number], children[number] = _rule(node, binning.edges[place]), next_free
        links[number] = split_link(next_free, place, rules[number])
        next_free += 2
    kept_rules = rules if binning.categorical.any() else rules[:0]
    return Tree(links, kept_rules, int(node_depths(children).max()))
