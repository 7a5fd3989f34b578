"""Shadow prices for limits that compete, where taking the best return first is not optimal.

At given prices every customer simply takes the offer worth most after paying them. Column
generation finds the few price lists whose outcomes, mixed, solve the linear programme.
Mixing is what shares out customers who are exactly alike.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linprog

from uplift_core.allocation.blocks import GainBlock, GainBlocks
from uplift_core.allocation.limits import CONTACTS, FIRST_ARM, SPEND
from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import kernel

TOLERANCE = 1e-6  # Of the total gain.
SEARCHES_PER_LIMIT = 60
HASH_BINS = 1024


@dataclass(frozen=True, eq=False)
class Market:
    audience: GainBlocks
    remaining: Floats
    hurdle: float

    def choices(self, block: GainBlock, prices: Floats) -> tuple[Ints, float, Floats]:
        """Each row's arm at these prices, with their total gain and their use of each limit."""
        fee = prices[CONTACTS] + prices[FIRST_ARM:]
        fee[np.minimum(self.remaining[FIRST_ARM:], self.remaining[CONTACTS]) < 1] = np.inf
        arm = np.empty(len(block), dtype=np.int8)
        use = np.zeros_like(self.remaining)
        rate = self.hurdle + prices[SPEND]
        gain = _choose(block.gain, block.cost, rate, fee, self.remaining[SPEND], arm, use)
        return arm, gain - self.hurdle * use[SPEND], use

    def totals(self, prices: Floats) -> tuple[float, Floats]:
        gain, use = 0.0, np.zeros_like(self.remaining)
        for _, block in self.audience:
            _, block_gain, block_use = self.choices(block, prices)
            gain += block_gain
            use += block_use
        return gain, use


def priced_arms(market: Market) -> Ints:
    """The linear programme's answer in whole customers, so perhaps a few over a limit."""
    price_lists, shares = _best_mix(market)
    arm = np.zeros(market.audience.rows, dtype=np.int8)
    # Rows on which the price lists disagree in the same way are dealt out in the mix's shares,
    # by their place in that group. A bare hash would miss the shares by the root of its size.
    counts: dict[bytes, Floats] = defaultdict(lambda: np.zeros(HASH_BINS))
    for rows, block in market.audience:
        options = _options(market, block, price_lists)
        arm[rows] = options[:, 0]
        for pattern, _, draw in _disputes(options, block):
            counts[pattern] += np.bincount(draw.astype(np.intp), minlength=HASH_BINS)
    if not counts:
        return arm
    for rows, block in market.audience:
        options = _options(market, block, price_lists)
        for pattern, members, draw in _disputes(options, block):
            before = np.append(0, counts[pattern].cumsum())
            place = np.interp(draw, np.arange(HASH_BINS + 1), before / before[-1])
            price_list = np.searchsorted(shares.cumsum()[:-1], place)
            arm[rows.start + members] = options[members, price_list]
    return arm


def _best_mix(market: Market) -> tuple[list[Floats], Floats]:
    priced = np.flatnonzero(np.isfinite(market.remaining) & (market.remaining > 0))
    remaining = market.remaining[priced]
    # Contacting nobody always fits, so the mix is never without an answer.
    prohibitive = np.zeros_like(market.remaining)
    prohibitive[CONTACTS] = np.inf
    price_lists = [prohibitive]
    gains, uses = [0.0], [np.zeros(len(priced))]
    shares = np.ones(1)
    prices = best_prices = np.zeros_like(market.remaining)
    ceiling, reached = np.inf, 0.0
    for _ in range(SEARCHES_PER_LIMIT * (len(priced) + 1)):
        gain, use = market.totals(prices)
        bound = gain + float(prices[priced] @ (remaining - use[priced]))
        if bound < ceiling:
            ceiling, best_prices = bound, prices
        if ceiling - reached <= TOLERANCE * ceiling:
            break
        price_lists.append(prices)
        gains.append(gain)
        uses.append(use[priced] / remaining)
        mix = linprog(
            -np.array(gains) / ceiling,
            A_ub=np.array(uses).T,
            b_ub=np.ones(len(priced)),
            A_eq=np.ones((1, len(gains))),
            b_eq=[1],
        )
        if not mix.success:
            raise RuntimeError(f"the limits could not be priced: {mix.message}")
        shares, reached = mix.x, -mix.fun * ceiling
        # The mix's own prices swing wildly; going only part of the way needs far fewer passes.
        prices = best_prices / 2
        prices[priced] += np.maximum(-mix.ineqlin.marginals, 0) * ceiling / remaining / 2
    in_mix = np.flatnonzero(shares > 0)
    return [price_lists[index] for index in in_mix], shares[in_mix]


def _options(market: Market, block: GainBlock, price_lists: list[Floats]) -> Ints:
    return np.column_stack([market.choices(block, prices)[0] for prices in price_lists])


def _disputes(options: Ints, block: GainBlock) -> Iterator[tuple[bytes, Ints, Floats]]:
    """Each pattern of disagreement, its rows, and their uniform draws below HASH_BINS."""
    disputed = np.flatnonzero((options != options[:, :1]).any(axis=1))
    hashes = pd.util.hash_array(block.tiebreak[disputed])
    draws = (hashes >> np.uint64(11)) * (HASH_BINS / 2**53)
    patterns = pd.DataFrame(options[disputed])
    for members in patterns.groupby(list(patterns)).indices.values():
        yield options[disputed[members[0]]].tobytes(), disputed[members], draws[members]


@kernel
def _choose(
    gain: Floats, cost: Floats, rate: float, fee: Floats, budget: float, arm: Ints, use: Floats
) -> float:
    total_gain = spend = 0.0
    for row in range(len(gain)):
        best, best_worth, best_gain, best_cost = 0, 0.0, 0.0, 0.0
        for offer in range(1, gain.shape[1]):
            offer_cost = max(cost[row, offer], 0.0)
            worth = gain[row, offer] - rate * offer_cost - fee[offer]
            better = (worth > best_worth) | ((worth == best_worth) & (offer_cost < best_cost))
            if better & (offer_cost <= budget):
                best, best_worth, best_gain, best_cost = offer, worth, gain[row, offer], offer_cost
        arm[row] = best
        total_gain += best_gain
        spend += best_cost
        use[FIRST_ARM + best] += 1
    use[SPEND] = spend
    use[CONTACTS] = len(gain) - use[FIRST_ARM]
    return total_gain
