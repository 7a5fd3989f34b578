"""However a shop exports its orders, the result is that of the plain file, or a question."""

import contextlib
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uplift_core.campaign.window import LONGEST_WINDOW, read_window, settle_window
from uplift_core.cli.main import main
from uplift_core.data.calendars import day_number
from uplift_core.data.roles import Roles
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.store.campaigns import open_campaign
from uplift_core.workflow.measure import last_measurement

ROWS = 12_000
SENT = date(2025, 3, 3)


def customers(seed):
    """The young buy less unprompted and respond more, so the targeted are unlike the rest."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {"customer_id": np.arange(1, ROWS + 1), "age": random.integers(18, 68, ROWS)}
    )


def spend(people, mailed, seed):
    random, young = np.random.default_rng(seed), people["age"].to_numpy() < 38
    bought = random.random(ROWS) < np.where(young, 0.08 + 0.15 * mailed, 0.25 - 0.05 * mailed)
    return bought * random.gamma(6, 8, ROWS).round(2)


def days(offsets):
    return [SENT + timedelta(int(offset)) for offset in offsets]


@pytest.fixture(scope="module")
def sent(train, tmp_path_factory):
    """A project with a campaign, and that campaign's orders."""
    test, mailed = customers(1), np.arange(ROWS) % 2
    test = test.assign(group=np.where(mailed, "mail", "control"), revenue=spend(test, mailed, 2))
    project = train(test, Roles(), Economics(contact_cost={"mail": 1.0}), ("t",), "folds")
    folder, audience = tmp_path_factory.mktemp("sent"), customers(3)
    audience.to_csv(folder / "audience.csv", index=False)
    flags = "--campaign", "May", "--holdout", "20%", "--seed", "1", "--sent", str(SENT)
    files = str(project.path), str(folder / "audience.csv"), "--out", str(folder / "list.csv")
    assert main(["score", *files, *flags, "--policy", "t"]) == 0
    listed = audience["customer_id"].isin(pd.read_csv(folder / "list.csv")["customer_id"])
    orders = audience.assign(revenue=spend(audience, listed, 4), listed=listed).query("revenue > 0")
    orders = orders.drop(columns="age").sample(frac=1, random_state=0).reset_index(drop=True)
    return project, orders.assign(order_id=orders.index + 1, order_date=days(orders.index % 14))


class Shop:
    def __init__(self, desk, orders):
        self.desk, self.listed = desk, orders["listed"]
        self.orders = orders.drop(columns="listed")

    def profit(self, orders, *flags):
        name = self.desk.save(orders, "orders.csv")
        return self.desk.run("measure", name, "--campaign", "May", *flags)["profit"]

    def assert_same(self, orders, *flags):
        found = self.profit(orders, *flags)
        assert found == pytest.approx(self.profit(self.orders, "--scale", 1))

    def stop(self, orders, *flags):
        name = self.desk.save(orders, "orders.csv")
        return self.desk.refusal("measure", name, "--campaign", "May", *flags)

    def others(self, first, last):
        """Orders of the same customers on other days."""
        random = np.random.default_rng(5)
        more = self.orders.sample(6_000, replace=True, random_state=1)
        more["customer_id"] = random.integers(1, ROWS, len(more))
        offsets = random.integers(first, last, len(more))
        return more.assign(order_id=np.arange(len(more)) + 10**6, order_date=days(offsets))

    def lines(self, first, second):
        revenue = self.orders["revenue"]
        lines = [
            self.orders.assign(item=item, revenue=revenue * share)
            for item, share in (("shirt", first), ("socks", second))
        ]
        return pd.concat(lines).sort_index(kind="stable")


@pytest.fixture
def shop(sent, desk_for):
    return Shop(desk_for(sent[0]), sent[1])


def test_the_plain_file_gives_the_difference_from_the_hold_out(shop):
    ledger = pd.read_parquet(open_campaign(shop.desk.project, "May").ledger, partitioning=None)
    revenue = shop.orders.set_index("customer_id")["revenue"]
    ledger["revenue"] = ledger["id"].astype(int).map(revenue).fillna(0)
    contacted, held_out = (ledger["revenue"][ledger["status"] == status] for status in (1, 2))
    right = len(contacted) * (contacted.mean() - held_out.mean() - 1)
    assert shop.profit(shop.orders)["value"] == pytest.approx(right)


def test_orders_from_before_the_send_do_not_count(shop):
    shop.assert_same(pd.concat([shop.others(-300, 0), shop.orders]))


def test_a_long_file_asks_for_the_window_once(shop):
    long = pd.concat([shop.orders, shop.others(14, 120)])
    assert "--window" in shop.stop(long)
    assert last_measurement(open_campaign(shop.desk.project, "May")) is None
    shop.assert_same(long, "--window", "2w")
    shop.assert_same(long)


def test_a_campaign_with_no_send_day_asks_only_if_orders_precede_its_list():
    after, before = (day_number(SENT) + np.arange(first, 14.0) for first in (2, -30))
    assert settle_window(after, None, None, SENT).holds(after).all()
    (question,) = settle_window(before, None, None, SENT)
    assert f"--sent {SENT}" in question.with_flags


@pytest.mark.parametrize("shares", [(1, 1), (1, np.nan), (0.75, 0.25)])
def test_an_order_counts_once_however_its_lines_hold_the_amount(shop, shares):
    shop.assert_same(shop.lines(*shares))


def test_an_orders_details_may_be_on_its_first_line_only(shop):
    void = shop.others(0, 14).assign(status="refunded")
    orders = pd.concat([shop.orders.assign(status="paid"), void], ignore_index=True)
    half = orders.assign(revenue=orders["revenue"] * 0.25)
    later = half.assign(revenue=orders["revenue"] * 0.75, customer_id="", status="", order_date="")
    shop.assert_same(pd.concat([half, later]).sort_index(kind="stable"))


def test_totals_that_repeat_in_unnamed_orders_are_settled_by_the_test_or_asked_about(shop):
    lines = shop.lines(1, 1).drop(columns="order_id")
    assert "--amounts total" in shop.stop(lines.assign(revenue=lines["revenue"] * 0.7))
    shop.assert_same(lines)


def test_a_price_beside_a_quantity_is_asked_about(shop):
    units = shop.orders.assign(quantity=2, price=shop.orders["revenue"] / 2).drop(columns="revenue")
    assert "--outcome price" in shop.stop(units)
    assert "--amounts unit" in shop.stop(units, "--outcome", "price")
    shop.assert_same(units, "--outcome", "price", "--amounts", "unit")


def test_what_was_paid_back_is_taken_off(shop):
    back = np.where(shop.orders.index % 7 == 0, 20.0, 0)
    shop.assert_same(shop.orders.assign(revenue=shop.orders["revenue"] + back, refund_amount=back))


@pytest.mark.parametrize("order_name", ["order_id", "id", "ref"])
def test_the_customers_column_is_asked_for_and_remembered(shop, order_name):
    renamed = shop.orders.rename(columns={"customer_id": "buyer", "order_id": order_name})
    message = shop.stop(renamed)
    assert "--id buyer" in message and message.count("--id") == 1
    shop.assert_same(renamed, "--id", "buyer")
    shop.assert_same(renamed)


def test_customer_numbers_are_never_matched_to_row_numbers(train, desk_for):
    test = customers(1)[:2_000].drop(columns="customer_id")
    test = test.assign(group=["mail", "control"] * 1_000, revenue=np.arange(2_000) % 7)
    desk = desk_for(train(test, Roles(), Economics(), ("t",)))
    desk.score(test[["age"]], "--campaign", "May", "--holdout", 0.2, policy="everyone:mail")
    name = desk.save(pd.DataFrame({"customer_id": [1, 5], "revenue": 3}), "orders.csv")
    for flags in ([], ["--id", "customer_id"]):
        assert "only by their row" in desk.refusal("measure", name, "--campaign", "May", *flags)


def test_dates_that_cannot_be_read_and_mixed_currencies_stop(shop):
    weeks = "week " + (shop.orders.index % 2).astype(str)
    assert "cannot be read as dates" in shop.stop(shop.orders.assign(order_date=weeks))
    mixed = shop.orders.assign(currency=np.where(shop.orders.index % 9, "EUR", "SEK"))
    assert "different currencies" in shop.stop(mixed)


def test_cents_are_asked_about_even_if_the_file_is_vouched_for(shop):
    cents = shop.orders.assign(revenue=(shop.orders["revenue"] * 100).round())
    assert "--scale 0.01" in shop.stop(cents) and "--scale 0.01" in shop.stop(cents, "--as-is")
    shop.profit(cents, "--scale", "0.01")
    assert "--scale 1 " in shop.stop(shop.orders)
    shop.assert_same(cents)


@pytest.mark.parametrize(
    ("cut", "sign"),
    [
        (lambda shop: shop.orders[::10], "cut short"),
        (lambda shop: shop.orders[shop.listed], "only those who were contacted"),
        (lambda shop: shop.orders.query("customer_id < 8_500"), "customers run from"),
        (lambda shop: shop.orders[:2_000], "exactly 2,000 rows"),
        (lambda shop: shop.orders[shop.orders.index % 14 < 10], "orders run from"),
    ],
)
def test_a_file_that_lacks_orders_stops_with_no_way_out(shop, cut, sign):
    message = shop.stop(cut(shop), "--window", "14d")
    assert sign in message and "Answer with" not in message


def test_a_slow_season_passes_and_so_does_a_file_of_only_the_targeted(shop):
    ledger = pd.read_parquet(open_campaign(shop.desk.project, "May").ledger, partitioning=None)
    targeted = ledger["id"][ledger["status"] > 0].astype(int)
    shop.assert_same(shop.orders[shop.orders["customer_id"].isin(targeted)])
    assert shop.profit(shop.orders.sample(frac=0.71, random_state=0))["value"] > 0


@given(st.text(max_size=12) | st.from_regex(r"-?[0-9.]{1,6} ?[dwm]?", fullmatch=True))
def test_a_window_is_read_or_refused(text):
    with contextlib.suppress(InputError):
        assert 1 <= read_window(text) <= LONGEST_WINDOW
