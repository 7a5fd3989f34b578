"""The results of training, as `liftboard train --json` prints them."""

from dataclasses import asdict
from typing import Any

from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.qini import QiniResult, compare_rankings
from uplift_core.report.policy_table import reported_policies
from uplift_core.report.verdict import verdict_text
from uplift_core.study.comparison import rankings_for
from uplift_core.study.decision import Decision
from uplift_core.study.study import Study
from uplift_core.study.targeting import Budgeted, Targeting


def training_json(
    decision: Decision,
    budgeted: Budgeted | None = None,
    standings: dict[str, list[QiniResult]] | None = None,
) -> dict[str, Any]:
    """The verdict is that of `budgeted`'s limits. The policies have none."""
    budgeted = budgeted or Budgeted(decision, Targeting())
    study, verdict = decision.dr_scores.study, budgeted.limited.verdict
    advised, distinct = budgeted.limited.advised, decision.distinct_policies
    profit = decision.table[advised.policy.name].profit
    if advised.is_held_back:
        profit = advised.profit.times(1 / decision.dr_scores.audience_size)
    same_as = {other: name for name, others in distinct.items() for other in others}
    return _whole_test(study) | {
        "models": _models(standings or standings_by_offer(study)),
        "policies": [
            asdict(result) | {"same_as": same_as.get(result.name)}
            for result in reported_policies(decision)
        ],
        "verdict": {
            "kind": verdict.kind,
            "offer": study.arm_names[verdict.best_arm] if verdict.kind == "single_offer" else None,
            "policy": advised.policy.name,
            "profit": asdict(profit),
            "gain_from_personalising": asdict(verdict.gain),
            "best_offer_over_second": verdict.over_second and asdict(verdict.over_second),
            "conclusive": verdict.conclusive,
            "customers_needed": verdict.customers_needed,
            "text": verdict_text(budgeted),
        },
    }


def _whole_test(study: Study) -> dict[str, Any]:
    """What a cluster found in all the rows, in place of what the sample's summary says."""
    if (totals := study.totals) is None:
        return {}
    arms = zip(study.arm_names, totals.arm_rows, totals.arm_means, strict=True)
    return {
        "rows": study.test_rows,
        "arms": {name: {"rows": rows, "mean": mean} for name, rows, mean in arms},
        "cluster": {
            "held_out_rows": totals.held_out_rows,
            "kept_rows": len(study.eval_rows),
            "notes": totals.notes,
        },
    }


def standings_by_offer(study: Study) -> dict[str, list[QiniResult]]:
    """A cluster's sums over every held-out row, where it has them, come before the sample."""

    def standings(arm: int, offer: str) -> list[QiniResult]:
        if study.totals:
            qini = study.totals.qini[offer]
            return [QiniResult(study.plan.lead.name, qini, Estimate(0, 0, 0), is_best=True)]
        rankings = rankings_for(study, arm)
        return compare_rankings(rankings) if rankings else []

    return {offer: standings(arm, offer) for arm, offer in enumerate(study.eval_rows.offers, 1)}


def _models(standings: dict[str, list[QiniResult]]) -> list[dict[str, Any]]:
    return [
        {
            "name": standing.name,
            "offer": offer,
            "qini": asdict(standing.qini),
            "against_best": asdict(standing.against_best),
            "beats_random": standing.beats_random,
            "tied_with_best": standing.tied_with_best,
        }
        for offer, own in standings.items()
        for standing in own
    ]
