"""The verdict's rule, on profit scores that a test makes up."""

from uplift_core.metrics.inference import Inference
from uplift_core.study.verdict import VerdictEvidence, weigh


def reach_verdict(personal, single, inflation, costs, customers):
    """From each row's score under the personal policy and, (rows, arms), under each arm."""
    inference = Inference(inflation=inflation)
    evidence = VerdictEvidence(
        rows=len(single),
        averages=single.mean(axis=0),
        gains=[inference.mean(personal - action) for action in single.T],
        variance_between=lambda first, second: (single[:, first] - single[:, second]).var(),
    )
    return weigh(evidence, inference, costs, customers)
