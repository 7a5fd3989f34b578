"""Profit against spend: moves ordered by the predictions, and valued by out-of-fold results."""

import numpy as np
import pandas as pd

from uplift_core.allocation.blocks import GainBlock, Hashes
from uplift_core.allocation.hull import Moves, hull_moves, move_keys
from uplift_core.allocation.limits import Limits
from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import kernel
from uplift_core.metrics.inference import INDEPENDENT_ROWS, Inference
from uplift_core.parallel import row_blocks, thread_map

SAMPLE_ROWS = 50_000


def spend_curve(
    gain: Floats,
    cost: Floats,
    realised_gain: Floats,
    realised_cost: Floats,
    tiebreak: Hashes,
    min_return: float = 0.0,
    inference: Inference = INDEPENDENT_ROWS,
    points: int = 200,
) -> pd.DataFrame:
    """Per customer, from nobody to where predicted gain runs out: the highest point is partly luck.

    The realised arrays are AIPW scores, (rows, arms) like the predictions. The columns:

    budget       the predicted spend, which is what a budget limits
    spend        the out-of-fold spend
    contacted    the share of customers with an offer
    profit       out-of-fold, over sending nothing
    low, high    its pointwise band, whose standard errors take the rows as independent
    untargeted   the profit of the best random mix of offers that spends no more than `spend`
    """
    customers = GainBlock(gain, cost, tiebreak)
    customers.require_finite()
    GainBlock(realised_gain, realised_cost, tiebreak).require_finite()
    rows = len(customers)
    hurdle = Limits(min_return=min_return).hurdle
    cuts = _cuts(_all_moves(customers[:: 1 + rows // SAMPLE_ROWS], hurdle), points)
    final_profit = np.zeros(rows)

    def block_sums(part: slice) -> Floats:
        moves = _all_moves(customers[part], hurdle)
        stretch = np.searchsorted(cuts, moves.key)
        sums = np.zeros((len(cuts) + 1, 5))
        _add_up(moves, stretch, realised_gain[part], realised_cost[part], sums, final_profit[part])
        return sums

    sums = np.sum(thread_map(block_sums, row_blocks(rows)), axis=0)
    from_origin = np.vstack([np.zeros(5), sums[sums.any(axis=1)]])
    budget, spend, contacted, profit, squares = from_origin.cumsum(axis=0).T / rows
    error = np.sqrt(np.maximum(squares - profit**2, 0) / max(rows - 1, 1))
    reach = inference.reach * error
    table = {
        "budget": budget,
        "spend": spend,
        "contacted": contacted,
        "profit": profit,
        "low": profit - reach,
        "high": profit + reach,
        "untargeted": _untargeted(realised_gain, realised_cost, spend),
    }
    return pd.DataFrame(table)


def _all_moves(block: GainBlock, hurdle: float) -> Moves:
    nobody = np.zeros(len(block), dtype=np.int8)
    remaining = Limits().remaining(block.gain.shape[1])
    return hull_moves(block.contiguous(), nobody, remaining, hurdle, by_return=True)


def _cuts(sample: Moves, points: int) -> Hashes:
    """Keys that end stretches of about equal spend. The free moves make the first stretch."""
    paid = sample.take(sample.spend > 0)
    paid = paid.take(np.argsort(paid.key))
    last_free_key = move_keys(np.array([np.inf]), np.array([2**64 - 1], dtype=np.uint64))
    if len(paid.key) == 0:
        return last_free_key
    spent = paid.spend.cumsum()
    ends = np.searchsorted(spent, spent[-1] * np.arange(1, points) / points)
    return np.unique(np.append(last_free_key, paid.key[ends]))


def _untargeted(realised_gain: Floats, realised_cost: Floats, spend: Floats) -> Floats:
    """Offers given at random treat everyone as the average customer, so follow that one's hull."""
    gain = np.einsum("ij->j", realised_gain, dtype=np.float64) / len(realised_gain)
    cost = np.einsum("ij->j", realised_cost, dtype=np.float64) / len(realised_cost)
    gain -= gain[0]
    moves = _all_moves(GainBlock(gain[None], cost[None], np.zeros(1, dtype=np.uint64)), 0.0)
    corner_spend = np.append(0, moves.spend.cumsum())
    corner_gain = np.append(0, gain[moves.new_arm])
    last_free = np.count_nonzero(corner_spend <= 0) - 1
    return np.asarray(np.interp(spend, corner_spend[last_free:], corner_gain[last_free:]))


@kernel
def _add_up(
    moves: Moves, stretch: Ints, gain: Floats, cost: Floats, sums: Floats, final_profit: Floats
) -> None:
    """Add to each stretch its change in budget, spend, contacts, profit and squared profit."""
    for move in range(len(stretch)):
        row, old, new = moves.row[move], moves.old_arm[move], moves.new_arm[move]
        profit = float(gain[row, new]) - gain[row, 0]
        cell = sums[stretch[move]]
        cell[0] += moves.spend[move]
        cell[1] += cost[row, new] - (cost[row, old] if old else 0.0)
        cell[2] += old == 0
        cell[3] += profit - final_profit[row]
        cell[4] += profit**2 - final_profit[row] ** 2
        final_profit[row] = profit
