from uplift_core.forest.grower import grow_tree
from uplift_core.workflow.warmup import warm_up


def test_the_warm_up_runs_through_and_compiles_the_forest():
    warm_up()
    assert grow_tree.signatures
