import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog

from tests.allocation.one_block import allocate
from uplift_core.allocation import blocks, cutoff
from uplift_core.allocation.blocks import GainBlock, tiebreak_of
from uplift_core.allocation.budget import allocate_blocks
from uplift_core.allocation.limits import Limits
from uplift_core.errors import InputError


def hashes(rows, seed=0):
    return tiebreak_of(pd.Series(np.arange(rows)), seed)


def customers(seed, rows, arms, kinds=None):
    """With `kinds`, everyone is a copy of one of that many customers."""
    random = np.random.default_rng(seed)
    gain = random.normal(0.5, 1, (kinds or rows, arms)) + random.normal(0, 1, (kinds or rows, 1))
    cost = random.uniform(0.2, 2, gain.shape) * (random.random(arms) > 0.2)
    gain[:, 0] = cost[:, 0] = 0
    copies = random.integers(0, kinds, rows) if kinds else np.arange(rows)
    return gain[copies], cost[copies], hashes(rows, seed)


def random_limits(seed, rows, arms):
    random = np.random.default_rng([seed, 1])
    capped = [arm for arm in range(1, arms) if random.random() < 0.4]
    return Limits(
        budget=random.uniform(0.05, 0.6) * rows if random.random() < 0.8 else None,
        max_contacts=int(random.uniform(0.1, 0.7) * rows) if random.random() < 0.6 else None,
        max_per_offer={arm: int(random.uniform(0, 0.3) * rows) for arm in capped},
    )


def total(values, arm):
    return values[np.arange(len(arm)), arm].sum()


def linear_programme(gain, cost, limits):
    rows, arms = gain.shape
    arm = np.tile(np.arange(arms), rows)
    uses = [(cost.ravel(), limits.budget), (arm > 0, limits.max_contacts)]
    uses += [(arm == offer, cap) for offer, cap in limits.max_per_offer.items()]
    uses = [(use, cap) for use, cap in uses if cap is not None]
    one_arm_each = sparse.kron(sparse.eye(rows), np.ones((1, arms)))
    matrix = sparse.vstack([one_arm_each, *(sparse.csr_matrix(use * 1.0) for use, _ in uses)])
    caps = [1] * rows + [cap for _, cap in uses]
    return -linprog(-gain.ravel(), A_ub=matrix, b_ub=caps).fun, len(uses)


def assert_within(limits, gain, cost, arm):
    assert limits.budget is None or total(cost, arm) <= limits.budget * (1 + 1e-11)
    assert limits.max_contacts is None or np.count_nonzero(arm) <= limits.max_contacts
    assert all((arm == offer).sum() <= cap for offer, cap in limits.max_per_offer.items())
    assert (gain[np.arange(len(arm)), arm][arm > 0] > 0).all()


@pytest.mark.parametrize("kinds", [None, 1, 5])
@pytest.mark.parametrize("seed", range(25))
def test_allocation_matches_a_linear_programme_up_to_its_fractional_customers(seed, kinds):
    rows, arms = 600, 2 + seed % 4
    gain, cost, tiebreak = customers(seed, rows, arms, kinds)
    limits = random_limits(seed, rows, arms)
    arm = allocate(gain, cost, tiebreak, limits)
    assert_within(limits, gain, cost, arm)
    best, fractional = linear_programme(gain, cost, limits)
    assert total(gain, arm) >= best - fractional * gain.max() - 1e-6


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        (Limits(), [2, 1, 0]),
        (Limits(budget=100), [2, 1, 0]),
        (Limits(budget=0), [0, 0, 0]),
        (Limits(budget=1), [1, 0, 0]),
        (Limits(budget=3), [1, 1, 0]),
        (Limits(budget=4), [2, 1, 0]),
        (Limits(max_contacts=1), [2, 0, 0]),
        (Limits(max_contacts=0, budget=5), [0, 0, 0]),
        (Limits(max_per_offer={2: 0}), [1, 1, 0]),
        (Limits(min_return=2), [1, 1, 0]),
        (Limits(min_return=2.01, budget=9), [1, 0, 0]),
        (Limits(min_return=2.01, max_per_offer={2: 5}), [1, 0, 0]),
    ],
)
def test_a_hand_worked_case_under_each_limit(limits, expected):
    gain = np.array([[0, 4, 6], [0, 2, 1], [0, 0, -1.0]])
    cost = np.array([[0, 1, 3.0]] * 3)
    assert list(allocate(gain, cost, hashes(3), limits)) == expected


def test_a_scarce_offer_goes_to_whoever_has_no_good_alternative():
    gain = np.array([[0, 10, 9], [0, 8, 0.0]])
    arm = allocate(gain, np.zeros((2, 3)), hashes(2), Limits(max_per_offer={1: 1}))
    assert list(arm) == [2, 1]


def test_a_budget_of_zero_still_gives_free_offers():
    gain, cost = np.array([[0, 1, 5.0]] * 4), np.array([[0, 0, 1.0]] * 4)
    assert list(allocate(gain, cost, hashes(4), Limits(budget=0))) == [1] * 4
    assert allocate(gain, cost, hashes(4), Limits(budget=0, max_contacts=3)).sum() == 3


def test_identical_customers_are_chosen_by_their_ids_and_not_their_order():
    gain, cost, tiebreak = np.tile([0, 1.0], (1000, 1)), np.tile([0, 0.1], (1000, 1)), hashes(1000)
    arm = allocate(gain, cost, tiebreak, Limits(budget=10))
    assert set(np.flatnonzero(arm)) == set(np.argsort(tiebreak)[:100])


@pytest.mark.parametrize("kinds", [None, 1, 3])
@pytest.mark.parametrize("limits", [Limits(900), Limits(900, 1500, {1: 400}), Limits(None, 700)])
def test_block_sizes_and_narrowing_never_change_the_answer(monkeypatch, kinds, limits):
    whole = GainBlock(*customers(3, 5000, 4, kinds))
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 1024)
    expected = allocate_blocks([whole], limits)
    assert expected.any()
    monkeypatch.setattr(cutoff, "SORTABLE_MOVES", 3)
    for size in (333, 2048):
        pieces = [whole[start : start + size] for start in range(0, 5000, size)]
        np.testing.assert_array_equal(allocate_blocks([whole[:0], *pieces], limits), expected)


def test_customers_who_share_one_tiebreak_still_fill_the_budget(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 64)
    monkeypatch.setattr(cutoff, "SORTABLE_MOVES", 10)
    alike = np.tile([0, 1.0], (5000, 1))
    assert allocate(alike, alike, np.zeros(5000, np.uint64), Limits(4000)).sum() == 4000


def test_tiebreaks_depend_only_on_the_id_and_the_seed():
    ids = pd.Series(["007", "7", "é"])
    assert list(tiebreak_of(ids, 1)) == [
        14546304724083184078,
        14460762163033577956,
        8786582483346686652,
    ]
    assert list(tiebreak_of(ids[::-1].astype("category"), 1)) == list(tiebreak_of(ids, 1))[::-1]
    assert abs(np.corrcoef(hashes(5000, 1) / 1.0, hashes(5000, 2) / 1.0)[0, 1]) < 0.05


def test_limits_scale_to_another_population():
    assert Limits(50, 100, {1: 15}, 0.2).scaled(0.29) == Limits(50 * 0.29, 29, {1: 4}, 0.2)


def test_bad_limits_and_blank_predictions_are_refused():
    gain, cost, tiebreak = customers(0, 5, 2)
    for bad in ({"budget": -1}, {"budget": np.nan}, {"max_per_offer": {1: -2}}):
        with pytest.raises(InputError, match="zero or more"):
            Limits(**bad)
    with pytest.raises(InputError, match="cap on offer 2"):
        allocate(gain, cost, tiebreak, Limits(max_per_offer={2: 1}))
    with pytest.raises(InputError, match="blank"):
        allocate(gain * np.nan, cost, tiebreak, Limits())
    with pytest.raises(TypeError, match="several times"):
        allocate_blocks(iter([GainBlock(gain, cost, tiebreak)]), Limits())
