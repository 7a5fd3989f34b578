from types import SimpleNamespace

from uplift_core.report.verdict import headline


def personalising(shares):
    names = tuple(shares)
    eval_rows = SimpleNamespace(arm_names=names, offers=names[1:], control_is_untreated=True)
    dr_scores = SimpleNamespace(study=SimpleNamespace(eval_rows=eval_rows), audience_size=1_000)
    advised = SimpleNamespace(shares=shares, is_held_back=False)
    return SimpleNamespace(
        limited=SimpleNamespace(verdict=SimpleNamespace(kind="personalise"), advised=advised),
        decision=SimpleNamespace(dr_scores=dr_scores),
    )


def test_the_headline_names_a_few_offers_and_counts_many():
    few = personalising({"None": 0.0, "A": 0.5, "B": 0.3, "C": 0.2})
    assert headline(few) == "Personalise: give “A” to 50%, “B” to 30% and “C” to 20% of customers."
    many = personalising({"None": 0.2, "A": 0.2, "B": 0.2, "C": 0.2, "D": 0.2})
    assert headline(many) == (
        "Personalise: give one of 4 offers to 80% of customers, and nothing to the rest."
    )
