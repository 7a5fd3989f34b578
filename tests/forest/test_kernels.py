"""Each fast kernel against a slow and obvious version."""

from itertools import combinations

import numpy as np
import pytest

from uplift_core.forest import histogram
from uplift_core.forest.binning import Binning
from uplift_core.forest.criteria import CRITERIA, log2_ratio
from uplift_core.forest.ensemble import Growth, Rows, grow_forest
from uplift_core.forest.grower import partition
from uplift_core.forest.leaves import MASS, ROWS, SUM, node_means, node_totals
from uplift_core.forest.nodes import Tree, left_children, split_features, split_link
from uplift_core.forest.routing import find_leaves, plan_sweeps
from uplift_core.forest.rules import next_run
from uplift_core.forest.sampling import halve, rows_between

NO_WEIGHT = np.empty(0)


def goes_right(rule, bins):
    return np.unpackbits(rule.view(np.uint8), bitorder="little")[bins].astype(bool)


def tree_of(trees, number):
    own = slice(*trees.starts[number : number + 2])
    return Tree(trees.links[own], trees.rules[own], trees.traffic[own])


def sends_right(tree, node, bins):
    """Read from the node's rule or, without one, from the threshold that its link spells."""
    if len(tree.rules):
        return goes_right(tree.rules[node], bins)
    link = int(tree.links[node])
    return np.isin(bins, (link % 256 + np.arange(link // 256 % 256)) % 256)


def walk(tree, row):
    node, children, features = 0, left_children(tree.links), split_features(tree.links)
    while children[node] != node:
        node = children[node] + sends_right(tree, node, row[features[node]])
    return node


def make_rows(seed, arms=2, weighted=False, rows=600, categories=False):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 9, (rows, 5)).astype(np.float32)
    x[rng.random(x.shape) < 0.1] = np.nan
    arm = rng.integers(arms, size=rows).astype(np.int8)
    y = (rng.random(rows) < 0.3 + 0.2 * (arm == 1) * (x[:, seed % 5] > 3)).astype(float)
    binning = Binning.fit(x, categories & (np.arange(5) < 2))
    weight = rng.uniform(0.5, 1.5, rows) if weighted else NO_WEIGHT
    return Rows(binning.transform(x), binning, y, arm, arms, weight)


def naive_score(rows, right, criterion):
    weight = rows.weight if len(rows.weight) else np.ones(len(rows.y))
    entropy = criterion == "kl"

    def d(p, q):
        terms = ((p, q), (1 - p, 1 - q))
        if entropy:
            return sum(a * np.log2(a / b) for a, b in terms)
        return sum((a - b) ** 2 / (b if criterion == "chi_squared" else 1) for a, b in terms)

    def impurity(u):
        return -u * np.log2(u) - (1 - u) * np.log2(1 - u) if entropy else 2 * u * (1 - u)

    def mean(values, chosen):
        return np.average(values[chosen], weights=weight[chosen])

    def worth(side):
        rates = [mean(rows.y, side & (rows.arm == k)) for k in range(rows.arms)]
        return max(rates) if criterion == "cts" else sum(d(p, rates[0]) for p in rates[1:])

    everyone, treated = np.ones(len(right), bool), rows.arm > 0
    share = mean(right, everyone)
    gain = share * worth(right) + (1 - share) * worth(~right) - worth(everyone)
    if criterion == "cts":
        return gain
    a, left_t, left_c = mean(treated, everyone), mean(~right, treated), mean(~right, ~treated)
    norm = impurity(a) * d(left_t, left_c) + a * impurity(left_t) + (1 - a) * impurity(left_c) + 0.5
    return gain / norm


def stump(rows, criterion="euclidean", min_leaf=90, normalise=True):
    plain = {"row_share": 1.0, "honest": False, "shrinkage": 0.0, "normalise": normalise}
    growth = Growth(1, 1, rows.bins.shape[1], min_leaf, 10, criterion=CRITERIA[criterion], **plain)
    tree = tree_of(grow_forest(rows, growth)[0], 0)
    return sends_right(tree, 0, rows.bins[:, split_features(tree.links)[0]])


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(("seed", "arms", "weighted"), [(0, 2, False), (1, 3, False), (2, 3, True)])
def test_the_split_is_the_best_of_every_threshold_and_side_for_blanks(
    criterion, seed, arms, weighted
):
    rows = make_rows(seed, arms, weighted)
    candidates = [
        np.where(column == 0, blanks_right, column > threshold)
        for column in rows.bins.T
        for threshold in range(10)
        for blanks_right in (False, True)
    ]
    allowed = [right for right in candidates if 90 <= right.sum() <= len(right) - 90]
    best = max(naive_score(rows, right, criterion) for right in allowed)
    assert naive_score(rows, stump(rows, criterion), criterion) == pytest.approx(best, rel=1e-6)


def test_categories_split_as_the_best_of_all_sets():
    rng = np.random.default_rng(0)
    x = rng.integers(6, size=(6000, 1)).astype(np.float32)
    arm = rng.integers(2, size=6000).astype(np.int8)
    y = (rng.random(6000) < 0.2 + 0.4 * arm * np.isin(x[:, 0], (0, 3, 5))).astype(float)
    binning = Binning.fit(x, np.ones(1, bool))
    rows = Rows(binning.transform(x), binning, y, arm, 2, NO_WEIGHT)
    sets = [np.isin(x[:, 0], s) for size in (1, 2, 3) for s in combinations(range(6), size)]
    best = max(naive_score(rows, right, "euclidean") for right in sets)
    assert naive_score(rows, stump(rows), "euclidean") == pytest.approx(best)
    assert set(x[stump(rows), 0]) == {0, 3, 5}


@pytest.mark.parametrize("max_bins", [3, 64, 256])
def test_bins_match_a_sorted_search(max_bins):
    rng = np.random.default_rng(0)
    columns = [
        rng.normal(size=5000),
        rng.lognormal(0, 4, 5000),
        rng.normal(size=5000) * (rng.random(5000) < 0.05),
        rng.choice([np.nan, -np.inf, np.inf, 0, 1e-40, 3e38], 5000),
        np.full(5000, 7.0),
        np.full(5000, np.nan),
    ]
    x = np.column_stack(columns).astype(np.float32)
    binning = Binning.fit(x, np.zeros(6, bool), max_bins)
    bins = binning.transform(x)
    for column, edges, found in zip(x.T, binning.edges, bins.T, strict=True):
        expected = np.where(np.isnan(column), 0, np.searchsorted(edges, column) + 1)
        np.testing.assert_array_equal(found, expected)
    assert (bins.max(axis=0) < binning.bin_counts).all()


def test_histograms_match_adding_row_by_row():
    rows, values = make_rows(0, 3, weighted=True), np.random.default_rng(0).normal(0, 1e6, 600)
    scale = histogram.fixed_point_scale(values)
    records, features = histogram.make_records(values, rows.arm, scale), np.uint32([4, 0, 2, 1])
    cells, mass = np.ones((3, 4, histogram.ROW), np.int64), np.ones((3, 4, histogram.ROW))
    histogram.count_rows(records, rows.bins.T.copy(), features, cells)
    histogram.weigh_rows(records, rows.bins.T.copy(), features, rows.weight, mass)
    expected = np.zeros((3, *cells.shape))
    for row in range(600):
        for slot, feature in enumerate(features):
            expected[:, rows.arm[row], slot, rows.bins[row, feature]] += (
                1,
                values[row],
                rows.weight[row],
            )
    np.testing.assert_array_equal(cells % 2**histogram.COUNT_BITS, expected[0])
    np.testing.assert_allclose((cells >> histogram.COUNT_BITS) / scale, expected[1], atol=0.1)
    np.testing.assert_allclose(mass, expected[2])


@pytest.mark.parametrize(("bits", "is_set"), [(0b1010011, True), (0b1111000, False)])
def test_partition_keeps_every_record_on_its_side(bits, is_set):
    rows, rule = make_rows(0), np.uint64([bits, 0, 0, 0])
    records = histogram.make_records(rows.y, rows.arm, 1.0)
    out, right = np.empty_like(records), goes_right(rule, rows.bins[:, 2])
    route = np.uint64(split_link(1, 2, rule)), rule, is_set
    middle = partition(records, rows.bins[:, 2].copy(), route, out)
    assert sorted(out[:middle]) == sorted(records[~right])
    assert sorted(out[middle:]) == sorted(records[right])


@pytest.mark.parametrize("categories", [False, True])
def test_predictions_match_walking_each_row_down_each_tree(categories):
    rows = make_rows(0, 3, rows=900, categories=categories)
    trees, _ = grow_forest(rows, Growth(6, 5, 3, 8, 1))
    values, unseen = [], []
    for number, (seed, start) in enumerate(zip(trees.seeds, trees.starts, strict=False)):
        values.append([trees.values[start + walk(tree_of(trees, number), r)] for r in rows.bins])
        unseen.append(~np.isin(np.arange(900), rows_between(seed, 0, 900, 0.0, 0.5)))
    values, unseen = np.array(values, float), np.array(unseen)
    np.testing.assert_allclose(trees.predict(rows.bins), values.mean(axis=0))
    some = unseen.any(axis=0)
    expected = (values * unseen[:, :, None]).sum(axis=0)[some] / unseen.sum(axis=0)[some, None]
    np.testing.assert_allclose(trees.predict_out_of_bag(rows.bins)[some], expected)
    assert unseen.mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("categories", [False, True])
@pytest.mark.parametrize(("traffic", "share"), [(0, 1), (1, 1), (1, 0.1), (1e6, 1), (1e6, 0.01)])
def test_sweeping_any_part_of_a_tree_finds_the_same_leaves(categories, traffic, share):
    rows = make_rows(0, rows=9_000, categories=categories)
    tree = tree_of(grow_forest(rows, Growth(1, 14, 3, 2, 1, row_share=1.0))[0], 0)
    assert len(tree.links) > 600
    tree = tree._replace(traffic=tree.traffic * np.float32(traffic))
    assert (len(plan_sweeps(tree, 0.01).moves) > 0) == (traffic > 0)
    chosen = rows_between(0, 0, 9_000, 0.0, share)
    children, features = left_children(tree.links), split_features(tree.links)
    expected = np.zeros(len(chosen), int)
    for node in np.flatnonzero(children != np.arange(len(children))):
        right = sends_right(tree, node, rows.bins[chosen, features[node]])
        expected = np.where(expected == node, children[node] + right, expected)
    np.testing.assert_array_equal(find_leaves(tree, rows.bins.T, chosen), expected)


def test_the_runs_of_a_rule_cover_each_of_its_bins_once():
    rng = np.random.default_rng(0)
    for _ in range(300):
        right = (rng.random(256) < rng.choice([0.005, 0.02, 0.5])).cumsum() % 2 == rng.integers(2)
        right[rng.integers(256)] &= not right.all()
        rule, covered = np.packbits(right, bitorder="little").view(np.uint64), []
        first, length = next_run(rule, 0)
        while length:
            covered += [(first + step) % 256 for step in range(length)]
            first, length = next_run(rule, first + length)
        assert sorted(covered) == np.flatnonzero(right).tolist()


@pytest.mark.parametrize("weighted", [False, True])
def test_a_node_with_inherited_histograms_splits_as_if_it_were_a_root(weighted):
    rows = make_rows(1, weighted=weighted, rows=8_000)
    plain = {"row_share": 1.0, "honest": False, "shrinkage": 0.0}
    tree = tree_of(grow_forest(rows, Growth(1, 3, 5, 90, 10, **plain))[0], 0)
    children, features = left_children(tree.links), split_features(tree.links)
    under = {0: np.arange(8_000)}
    for node in np.flatnonzero(children != np.arange(len(children))):
        own = under[node]
        weight = rows.weight[own] if weighted else NO_WEIGHT
        alone = Rows(
            np.asfortranarray(rows.bins[own]), rows.binning, rows.y[own], rows.arm[own], 2, weight
        )
        right = sends_right(tree, node, alone.bins[:, features[node]])
        np.testing.assert_array_equal(right, stump(alone))
        under[children[node]], under[children[node] + 1] = own[~right], own[right]
    assert len(under) > 7


@pytest.mark.parametrize("count", [0, 1, 4_000, 4_001])
def test_each_tree_parts_the_same_rows_into_its_own_honest_halves(count):
    rows = 3 * np.arange(count, dtype=np.uint32)
    (splitting, filling), (another, _) = halve(1, rows), halve(2, rows)
    assert sorted([*splitting, *filling]) == rows.tolist()
    assert list(splitting) == sorted(splitting) and list(filling) == sorted(filling)
    assert np.isin(splitting, another).sum() == pytest.approx(count // 4, rel=0.1)


def test_the_logarithm_matches_the_library():
    for p in np.geomspace(1e-6, 1, 500):
        assert log2_ratio(p, 0.03) == pytest.approx(np.log2(p / 0.03), abs=1e-10)


def test_node_totals_match_summing_the_rows_of_each_leaf():
    rows = make_rows(1, 3, weighted=True)
    tree = tree_of(grow_forest(rows, Growth(1, 3, 5, 10, 1))[0], 0)
    everyone = np.arange(600, dtype=np.uint32)
    leaves = find_leaves(tree, rows.bins.T, everyone)
    totals = node_totals(
        left_children(tree.links), leaves, everyone, rows.arm, 3, rows.y, rows.weight
    )
    for node, under in [(0, leaves >= 0), *((leaf, leaves == leaf) for leaf in set(leaves))]:
        for total, values in (
            (ROWS, np.ones(600)),
            (MASS, rows.weight),
            (SUM, rows.weight * rows.y),
        ):
            np.testing.assert_allclose(
                totals[node, :, total], np.bincount(rows.arm, values * under)
            )


def test_shrinkage_by_hand():
    # The left leaf has 10 rows an arm with rates 0.2 and 0.6; the right one lacks a control.
    totals = np.array(
        [[[10, 10, 2], [20, 20, 9]], [[10, 10, 2], [10, 10, 6]], [[0, 0, 0], [10, 10, 3]]]
    )
    means = node_means(
        np.array([1, 1, 2]), totals.astype(float), np.array([0.2, 0.4]), np.array([0, 10.0])
    )
    np.testing.assert_allclose(means[1], [[0.2, 0.6], [0.2, 0.5]], atol=1e-7)
    np.testing.assert_allclose(means[2], [[0.2, 0.4], [0.2, 0.4]])
