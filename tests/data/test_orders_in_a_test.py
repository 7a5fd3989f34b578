"""A customer's several rows: orders add up, and several sends stop."""

import numpy as np
import pandas as pd
import pytest

from uplift_core.data.roles import OrderRules

CUSTOMERS = 1_200
REPEATED = "Repeated customers"


@pytest.fixture
def people(random):
    return pd.DataFrame(
        {
            "customer_id": [f"ann{number}@example.com" for number in range(CUSTOMERS)],
            "group": random.choice(["control", "mail"], CUSTOMERS),
            "age": random.integers(18, 70, CUSTOMERS),
            "region": random.choice(["north", "south", "east"], CUSTOMERS),
        }
    )


@pytest.fixture
def orders(people, random):
    """A quarter of the customers have from one to three."""
    counts = random.integers(1, 4, CUSTOMERS) * (random.random(CUSTOMERS) < 0.25)
    rows = people.loc[people.index.repeat(counts)].reset_index(drop=True)
    values = random.gamma(4, 12, len(rows)).round(2)
    return rows.assign(order_id=[f"A{n}" for n in rows.index], purchased=1, order_value=values)


def with_non_buyers(people, orders):
    others = people[~people["customer_id"].isin(orders["customer_id"].str.lower().str.strip())]
    return pd.concat([orders, others.assign(purchased=0, order_value=0.0)], ignore_index=True)


def assert_adds_up_to(prepared, rows, orders, /, **roles):
    """Both as the value of a purchase and as the outcome."""
    right = orders.groupby("customer_id")["order_value"].sum()
    for outcome, table in (("purchased", rows), ("order_value", rows.drop(columns="purchased"))):
        ready = prepared(table, outcome=outcome, **roles)
        test = ready.experiment
        assert not [each for each in ready.summary.stops if each.name in ("Orders", REPEATED)]
        assert len(test) == CUSTOMERS
        values = test.y * (test.column("order_value") if outcome == "purchased" else 1)
        expected = right.reindex(test.ids.str.lower().str.strip(), fill_value=0)
        np.testing.assert_allclose(np.nan_to_num(values), expected, atol=0.02)


def stop_of(ready):
    return next(each for each in ready.summary.stops if each.name in ("Orders", REPEATED))


def two_lines(orders, first, second):
    value = orders["order_value"]
    lines = [
        orders.assign(item=item, order_value=(value * share).round(3))
        for item, share in (("shirt", first), ("socks", second))
    ]
    return pd.concat(lines).sort_index(kind="stable")


@pytest.mark.parametrize("shares", [(1, 1), (1, 0), (1, np.nan), (0.7, 0.3)])
def test_an_order_counts_once_however_its_lines_hold_the_amount(prepared, people, orders, shares):
    rows = with_non_buyers(people, two_lines(orders, *shares))
    assert_adds_up_to(prepared, rows, orders, blank_outcome="zero")


def test_orders_add_up_without_names_and_under_any_spelling_of_the_id(prepared, people, orders):
    rows = orders.drop(columns="order_id")
    rows.loc[::2, "customer_id"] = rows["customer_id"].str.title() + "\u00a0"
    assert_adds_up_to(prepared, with_non_buyers(people, rows), orders)


@pytest.mark.parametrize(
    ("column", "stands", "void"),
    [
        ("status", "Completed", "Cancelled"),
        ("financial_status", "partially_refunded", "refunded"),
        ("is_refunded", "no", "yes"),
        ("cancelled_at", "", "2025-03-04"),
    ],
)
def test_a_cancelled_order_adds_nothing(prepared, people, orders, column, stands, void):
    is_void = orders.index % 5 == 0
    rows = with_non_buyers(people, orders.assign(**{column: np.where(is_void, void, stands)}))
    assert_adds_up_to(prepared, rows, orders[~is_void])


def test_a_refund_on_its_own_row_takes_back_its_order(prepared, people, orders):
    refunds = orders[::5].assign(status="refunded", order_value=-orders["order_value"][::5])
    rows = with_non_buyers(people, pd.concat([orders.assign(status="paid"), refunds]))
    assert_adds_up_to(prepared, rows, orders.drop(refunds.index))


def test_a_customers_own_status_cancels_no_order(prepared, people, orders, random):
    status = pd.Series(random.choice(["active", "cancelled"], CUSTOMERS), people["customer_id"])
    rows = with_non_buyers(people, orders)
    assert_adds_up_to(prepared, rows.assign(status=rows["customer_id"].map(status)), orders)


def test_an_unknown_status_is_asked_about(prepared, people, orders):
    is_void = orders.index % 5 == 0
    rows = with_non_buyers(people, orders.assign(status=np.where(is_void, "X9", "paid")))
    assert "--cancelled X9" in stop_of(prepared(rows, outcome="purchased")).with_flags
    assert_adds_up_to(prepared, rows, orders[~is_void], orders=OrderRules(cancelled=("X9",)))


def test_a_file_that_was_pasted_twice_counts_once(prepared, people, orders):
    rows = with_non_buyers(people, orders).drop(columns="order_id")
    assert_adds_up_to(prepared, pd.concat([rows, rows]), orders)


def test_identical_rows_that_could_be_two_orders_are_asked_about(prepared, people, orders):
    orders = orders.assign(order_value=50.0).drop(columns="order_id")
    rows = with_non_buyers(people, orders)
    assert "--amounts line" in stop_of(prepared(rows, outcome="purchased")).with_flags
    assert_adds_up_to(prepared, rows, orders, orders=OrderRules(amounts="line"))
    once = orders.drop_duplicates()
    assert_adds_up_to(prepared, rows, once, orders=OrderRules(amounts="total"))


@pytest.mark.parametrize("repeats", [None, "merge", "keep"])
@pytest.mark.parametrize("is_dated", [True, False])
@pytest.mark.parametrize("is_redrawn", [True, False])
def test_several_sends_stop_with_no_way_out(
    prepared, people, random, repeats, is_dated, is_redrawn
):
    sends = pd.concat(people.assign(send_date=f"2025-0{month}-01") for month in (1, 2, 3))
    sends["purchased"] = random.binomial(1, 0.15, len(sends))
    if is_redrawn:
        sends["group"] = random.choice(["control", "mail"], len(sends))
    stop = stop_of(
        prepared(sends if is_dated else sends.drop(columns="send_date"), repeats=repeats)
    )
    assert "several sends" in stop.message and not stop.questions


def test_keeping_every_order_as_a_customer_is_refused(prepared, people, orders):
    stop = stop_of(prepared(with_non_buyers(people, orders), outcome="purchased", repeats="keep"))
    assert stop.questions[0].choices == ("merge",)


def test_ids_that_restart_in_each_arm_can_only_be_kept(prepared, people, random):
    people["customer_id"] = people.groupby("group").cumcount()
    people["purchased"] = random.binomial(1, 0.15, CUSTOMERS)
    for repeats in (None, "merge"):
        assert stop_of(prepared(people, repeats=repeats)).questions[0].choices == ("keep",)
    kept = prepared(people, repeats="keep").summary
    assert kept.rows == CUSTOMERS and not kept.stops
