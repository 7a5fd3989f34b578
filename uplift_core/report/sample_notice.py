"""Which figures of a run that a cluster trained come from all rows, and which from a sample."""

from uplift_core.economics import Economics
from uplift_core.report.formats import count
from uplift_core.study.study import Study


def sample_notice(study: Study, economics: Economics) -> str:
    """Empty unless the study kept only some of its held-out rows."""
    totals = study.totals
    if totals is None or totals.held_out_rows == len(study.eval_rows):
        return ""
    trained = f"Trained on a cluster, from {count(study.test_rows)} rows."
    everyone, sample = count(totals.held_out_rows), count(len(study.eval_rows))
    if totals.costs != economics.per_customer:
        return (
            f"{trained} The costs have changed since, so every figure comes from a random {sample} "
            f"of the {everyone} held-out rows. Train again to reach the verdict on all of them."
        )
    return (
        f"{trained} The verdict, and the results of the forest and of each offer to everyone, come "
        f"from all {everyone} held-out rows. Charts, segments, other policies, budgets and "
        f"forecasts come from a random {sample} of those."
    )
