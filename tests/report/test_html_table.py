import pytest

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.key_figures import KeyFigure
from uplift_core.report.tables import UNKNOWN, Quantity, ReportTable, money_writer


def test_figures_are_aligned_intervals_are_stacked_and_names_stay_text():
    row = {"Arm": "1", "<i>Who</i>": "<b>5</b> off", "Rows": 1200, "Gain": Estimate(50, 20, 80)}
    html = ReportTable('The "arms"', [row], money_writer("$")).html
    assert '<td class="">1</td><td class="">&lt;b&gt;5&lt;/b&gt; off</td>' in html
    assert '<td class="number">1,200</td>' in html
    assert "<b>$50</b><small><span>$20 to</span> <span>$80</span></small>" in html
    assert "<i>" not in html and '"arms"' not in html


@pytest.mark.parametrize(("currency", "sign"), [("kr (DKK)", "kr (DKK) "), ("up to $", "up to $")])
def test_no_currency_garbles_an_estimate(currency, sign):
    gain, exact = Estimate(50, 20, 80), Estimate(70, 70, 70)
    cost = Quantity.money(3, currency)
    rows = [{"Gain": each, "Cost": cost} for each in (gain, exact, gain, UNKNOWN)]
    table = ReportTable("Gains", rows, money_writer(currency))
    value, ends = f"{sign}50", f"{sign}20 to {sign}80"
    assert table.text["Gain"].tolist()[1:] == [f"{sign}70", f"{value} ({ends})", "–"]
    assert f"<b>{value}</b><small><span>{sign}20 to</span> <span>{sign}80<" in table.html
    assert f'<td class="number">{sign}3.00</td>' in table.html
    assert table.numbers.iloc[0].tolist() == [50, 20, 80, 3]

    card = KeyFigure.of("Gain", formats.money_estimate(gain, currency), "")
    assert (card.value, card.detail) == (value, ends)
    assert KeyFigure.of("Spend", formats.money_estimate(exact, currency), "").detail == "Exact"
