"""A simulated coupon test, with a later audience, whose true effects are known."""

import numpy as np
import pandas as pd
from scipy.special import expit

from uplift_core.arrays import Floats, Ints
from uplift_core.data.roles import Roles
from uplift_core.economics import Economics

ARMS = ("No coupon", "5 off", "10% off")
TEST_ROWS, AUDIENCE_ROWS = 15_000, 50_000
ROLES = Roles(treatment="offer", control=ARMS[0], outcome="purchased", id="customer_id")
ECONOMICS = Economics(
    value=80.0,
    margin=0.4,
    contact_cost={"5 off": 0.1, "10% off": 0.1},
    conversion_cost={"5 off": 5.0},
    discount_share={"10% off": 0.1},
    currency="$",
)


def demo_customers(rows: int, seed: int, first_id: int = 1) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    orders = rng.poisson(rng.gamma(1.6, 2.0, rows))
    regions, channels = ["North", "South", "East", "West"], ["Web", "App", "Store"]
    return pd.DataFrame(
        {
            "customer_id": [f"C{number:07d}" for number in range(first_id, first_id + rows)],
            "days_since_last_order": (rng.gamma(1.8, 110 / (1 + 0.25 * orders)) + 1).round(),
            "orders_last_year": orders,
            "average_basket": rng.lognormal(4.3, 0.4, rows).round(2),
            "share_bought_on_sale": rng.beta(1.4, 2.2, rows).round(2),
            "loyalty_member": (rng.random(rows) < expit(0.35 * orders - 2)).astype(int),
            "age": np.where(rng.random(rows) < 0.08, np.nan, rng.integers(18, 76, rows)),
            "channel": rng.choice(channels, rows, p=[0.5, 0.3, 0.2]),
            "region": rng.choice(regions, rows),
        }
    )


def true_chances(customers: pd.DataFrame) -> pd.DataFrame:
    """Each customer's chance of buying under each arm.

    Bargain hunters like either coupon, and lapsed customers with big baskets the percentage.
    Loyalty members who pay full price are put off by both.
    """
    days, orders, basket, on_sale, member = (
        customers[name].to_numpy(float)
        for name in (
            "days_since_last_order",
            "orders_last_year",
            "average_basket",
            "share_bought_on_sale",
            "loyalty_member",
        )
    )
    odds = -1.7 + 0.1 * orders - 0.003 * days + 0.6 * member
    bargain = expit(14 * (on_sale - 0.45))
    put_off = 0.7 * member * (1 - bargain)
    lapsed_big_spender = expit((days - 110) / 15) * expit((basket - 70) / 8)
    lifts = (0 * odds, 1.2 * bargain - put_off, 0.9 * bargain + 1.7 * lapsed_big_spender - put_off)
    return pd.DataFrame({arm: expit(odds + lift) for arm, lift in zip(ARMS, lifts, strict=True)})


def demo_outcomes(customers: pd.DataFrame, arm: Ints, seed: int) -> tuple[Ints, Floats]:
    """Who buys, given each customer's place in ARMS, and the value of each order."""
    rng, rows = np.random.default_rng([seed, 1]), len(customers)
    bought = rng.random(rows) < true_chances(customers).to_numpy()[np.arange(rows), arm]
    order = customers["average_basket"].to_numpy(float) * rng.lognormal(-0.03, 0.25, rows)
    return bought.astype(int), np.where(bought, order, 0).round(2)


def demo_test(rows: int = TEST_ROWS, seed: int = 0) -> pd.DataFrame:
    customers = demo_customers(rows, seed)
    arm = np.random.default_rng([seed, 2]).integers(len(ARMS), size=rows)
    purchased, order_value = demo_outcomes(customers, arm, seed)
    return customers.assign(offer=np.array(ARMS)[arm], purchased=purchased, order_value=order_value)


def demo_audience(rows: int = AUDIENCE_ROWS, seed: int = 1) -> pd.DataFrame:
    return demo_customers(rows, seed, first_id=1_000_001)
