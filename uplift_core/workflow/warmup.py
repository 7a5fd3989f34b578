"""Compiles every kernel into the cache by analysing a tiny test. The server runs it at start."""

from uplift_core.jobs.processes import exit_with_parent
from uplift_core.outcome import Outcome


def warm_up() -> None:
    import numpy as np
    import pandas as pd

    from uplift_core.data import demo
    from uplift_core.experiment import Experiment, share_of_own_arm
    from uplift_core.metrics.chart_lines import chart_lines
    from uplift_core.metrics.percentiles import uplift_at_top
    from uplift_core.models.boosting import TRANSLATED_FROM_ROWS
    from uplift_core.report.training_json import training_json
    from uplift_core.study.comparison import rankings_for
    from uplift_core.study.cross_fitting import CrossFitter
    from uplift_core.study.decision import Decision
    from uplift_core.study.doubly_robust import DRScores
    from uplift_core.study.folds import assign_folds
    from uplift_core.study.plan import Plan
    from uplift_core.study.targeting import Budgeted, Targeting

    test = demo.demo_test(TRANSLATED_FROM_ROWS)
    arm = pd.Index(demo.ARMS).get_indexer(test["offer"]).astype(np.int8)
    experiment = Experiment(
        features=test[["share_bought_on_sale", "channel"]].astype({"channel": "category"}),
        arm=arm,
        y=test["purchased"].to_numpy(float),
        propensity=share_of_own_arm(arm),
        arm_names=demo.ARMS,
        outcome=Outcome("purchased", is_yes_no=True),
        ids=test["customer_id"],
        extras=test[[]],
    )
    plan = Plan(split="holdout")
    study = CrossFitter(experiment, assign_folds(experiment, plan), plan).train()
    decision = Decision(DRScores(study, demo.ECONOMICS))
    training_json(decision)
    budgeted = Budgeted(decision, Targeting(decision.lead.name, budget=10.0, max_contacts=20))
    _ = budgeted.result.profit, budgeted.curve
    for ranking in rankings_for(study, 1).values():
        chart_lines(ranking)
        uplift_at_top(ranking, 0.3)


if __name__ == "__main__":
    exit_with_parent()
    warm_up()
