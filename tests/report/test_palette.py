from uplift_core.models.catalogue import CATALOGUE, COLUMN, ModelSpec
from uplift_core.report.palette import GREY, arm_style, model_style
from uplift_core.study.plan import Plan

OFFERS = [arm_style(arm) for arm in range(1, 32)]


def test_control_alone_is_grey():
    assert [arm for arm in range(20) if arm_style(arm).colour == GREY] == [0]


def test_offers_can_be_told_apart_without_colour():
    assert len({(style.dash, style.marker) for style in OFFERS}) == len(OFFERS)


def test_no_model_has_the_colour_of_an_offer():
    kinds = [kind for kind, entry in CATALOGUE.items() if entry.settings != COLUMN]
    plan = Plan(tuple(ModelSpec(kind, kind) for kind in kinds))
    models = {model_style(plan, kind).colour for kind in kinds}
    assert models.isdisjoint(style.colour for style in OFFERS)
