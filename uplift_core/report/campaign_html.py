"""The report for finance: one HTML file that needs no network."""

from dataclasses import replace
from datetime import date
from importlib.resources import files

import numpy as np
import pandas as pd
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from uplift_core.campaign.record import Record, Status
from uplift_core.data.summary import Summary
from uplift_core.economics import Economics
from uplift_core.report import campaign_text as text
from uplift_core.report import formats
from uplift_core.report.comparison_figures import curve_chart
from uplift_core.report.key_figures import forecast_figures
from uplift_core.report.outcome_words import OutcomeWords, arm_words
from uplift_core.report.policy_table import policy_table
from uplift_core.report.profit_figures import profit_chart, spend_chart
from uplift_core.report.sample_notice import sample_notice
from uplift_core.report.segment_words import rule_words
from uplift_core.report.tables import Quantity, ReportTable, Row
from uplift_core.report.verdict import caveats, headline
from uplift_core.study.comparison import Comparison
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.study import Study
from uplift_core.study.targeting import Budgeted

# What fits between the margins of A4 and of Letter.
CHART_PIXELS = 680


def report_html(record: Record, study: Study, summary: Summary, data: str) -> bytes:
    """`data` names the test's file and its fingerprint."""
    open_rows = record.count(Status.NOT_TARGETED, Status.CONTACTED, Status.HELD_OUT)
    economics = replace(record.economics, audience_size=max(open_rows, 1))
    decision = Decision(DRScores(study, economics))
    budgeted = Budgeted(decision, replace(record.targeting, policy=record.policy))
    # The verdict that the list was made under, which is for the audience size that was entered.
    as_entered = Budgeted(Decision(DRScores(study, record.economics)), record.targeting)
    if as_entered.limited.advised.policy.name == budgeted.limited.advised.policy.name:
        as_entered = budgeted  # The same advice, in this audience's own shares.
    source = files(__package__).joinpath("campaign.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(source)
    return template.render(
        record=record,
        text=text,
        notice=sample_notice(study, record.economics),
        words=OutcomeWords.of(study.eval_rows),
        doubts=_doubts(as_entered, summary),
        today=date.today(),
        figures=forecast_figures(record, study.eval_rows),
        groups=ReportTable("Groups", _who_gets_what(budgeted)),
        verdict=headline(as_entered),
        limits=text.limits_in_words(record.targeting, economics.currency),
        open_rows=formats.count(open_rows),
        charts=_charts(budgeted),
        policies=replace(policy_table(decision, budgeted.limits.are_set), first_is_advised=True),
        checks=summary.checks,
        costs=ReportTable("Costs", _costs(record.economics, record.arm_names)),
        settings=_settings(record, study, summary, data),
        plotly=Markup(get_plotlyjs()),
    ).encode()


def _doubts(budgeted: Budgeted, summary: Summary) -> list[str]:
    found = caveats(budgeted, summary)
    if budgeted.is_overruled:
        found.append(f"This list overrules the test's verdict (“{headline(budgeted)}”).")
    return found


def _who_gets_what(budgeted: Budgeted) -> list[Row]:
    """The policy's choices among the test's customers, by the simple rules of its segments."""
    study, choice = budgeted.decision.dr_scores.study, budgeted.result.choice
    tree, names = study.segment_trees.shown, study.arm_names
    given = pd.DataFrame(
        {name: choice.gets(arm, len(study.eval_rows)) for arm, name in enumerate(names)}
    )
    shares = given.groupby(tree.leaf).mean().sort_values(names[0], kind="stable")
    sizes = np.bincount(tree.leaf) / len(tree.leaf)
    rest = "nothing" if study.eval_rows.control_is_untreated else arm_words(names, names[0])
    labels = [rest, *(arm_words(names, name) for name in names[1:])]
    return [
        {
            "Customers whose": rule_words(tree.rules[leaf]),
            "Share": Quantity.share(sizes[leaf], decimals=0),
            "What they get": _mix_in_words(pd.Series(mix.to_numpy(), labels)),
        }
        for leaf, mix in shares.iterrows()
    ]


def _mix_in_words(mix: pd.Series) -> str:
    common = mix[mix >= 0.05].sort_values(ascending=False, kind="stable")
    return "\n".join(f"{share:.0%} get {offer}" for offer, share in common.items())


def _charts(budgeted: Budgeted) -> list[tuple[str, Markup]]:
    decision, study = budgeted.decision, budgeted.decision.dr_scores.study
    gain = decision.dr_scores.economics.gain_word.capitalize()
    by_policy = profit_chart(decision, budgeted.limits.are_set)
    figures = {f"{gain} of each policy, with no limits": by_policy}
    if (by_spend := spend_chart(budgeted)) is not None:
        figures[f"{gain} against spend"] = by_spend
    for arm, offer in enumerate(study.eval_rows.offers, start=1):
        comparison = Comparison(study, arm)
        if comparison.rankings:
            title = f"How well each model ranks for {arm_words(study.arm_names, offer)}"
            figures[title] = curve_chart(comparison)
    return [(title, _drawn(each, place)) for place, (title, each) in enumerate(figures.items())]


def _drawn(figure: Figure, place: int) -> Markup:
    size = {"width": CHART_PIXELS, "height": int(0.8 * figure.layout.height)}
    figure.update_layout(template="plotly_white", font={"family": "sans-serif", "size": 10}, **size)
    options = {"full_html": False, "include_plotlyjs": False, "config": {"displayModeBar": False}}
    return Markup(figure.to_html(div_id=f"chart-{place}", **options))


def _costs(economics: Economics, arm_names: tuple[str, ...]) -> list[Row]:
    return [
        {
            "Arm": name,
            "Per contact": Quantity.money(economics.contact_cost.get(name, 0), economics.currency),
            "Per redemption": Quantity.money(
                economics.conversion_cost.get(name, 0), economics.currency
            ),
            "Discount": Quantity.share(economics.discount_share.get(name, 0)),
        }
        for name in arm_names
    ]


def _settings(record: Record, study: Study, summary: Summary, data: str) -> dict[str, str]:
    economics, plan, roles = record.economics, study.plan, summary.roles
    value, currency = economics.value, economics.currency
    models = (
        f"{spec.name}=" * (spec.name != spec.kind)
        + ":".join([spec.kind, *(f"{name}={given}" for name, given in spec.settings.items())])
        for spec in plan.models
    )
    return {
        "Test": f"{data}, {summary.rows:,} customers",
        "Roles": f"arm {roles.treatment}, control {roles.control}, outcome {roles.outcome}",
        "Features": ", ".join(summary.features),
        "Models": ", ".join(models),
        "Training": f"seed {plan.seed}, "
        + (f"{study.folds} folds" if study.folds > 1 else "one hold-out split")
        + f", rebalancing {plan.rebalancing}",
        "Value": f"the column {value}"
        if isinstance(value, str)
        else formats.money(value, currency),
        "Margin": formats.percent(economics.margin),
        "Fixed cost": formats.money(economics.fixed_cost, currency),
        "Policy": f"{record.policy}, with {text.limits_in_words(record.targeting, currency)}",
        "Audience": f"{record.audience or 'the test'}, {record.rows:,} rows",
        "Draws": f"hold-out {formats.percent(record.holdout)}, random slice "
        f"{formats.percent(record.random_share)}, seed {record.seed}",
        "Version": f"Liftboard {record.version}",
    }
