"""The results of training, as `liftboard train --json` prints them."""

from dataclasses import asdict
from typing import Any

from uplift_core.metrics.qini import compare_rankings
from uplift_core.report.verdict import verdict_text
from uplift_core.study.decision import Decision
from uplift_core.study.rankings import rankings_for
from uplift_core.study.study import Study


def training_json(decision: Decision) -> dict[str, Any]:
    study, verdict = decision.accounts.study, decision.verdict
    advised = decision.table[decision.advised.name]
    return {
        "models": _models(study),
        "policies": [asdict(result) for result in decision.table.values()],
        "verdict": {
            "kind": verdict.kind,
            "offer": study.arm_names[verdict.best_arm] if verdict.kind == "single_offer" else None,
            "policy": advised.name,
            "profit": asdict(advised.profit),
            "gain_from_personalising": asdict(verdict.gain),
            "conclusive": verdict.conclusive,
            "customers_needed": verdict.customers_needed,
            "text": verdict_text(decision),
        },
    }


def _models(study: Study) -> list[dict[str, Any]]:
    models = []
    for number, offer in enumerate(study.judged.offers, start=1):
        rankings = rankings_for(study, number)
        models += [
            {
                "name": standing.name,
                "offer": offer,
                "qini": asdict(standing.qini),
                "against_best": asdict(standing.against_best),
                "beats_random": standing.beats_random,
                "tied_with_best": standing.tied_with_best,
            }
            for standing in (compare_rankings(rankings) if rankings else [])
        ]
    return models
