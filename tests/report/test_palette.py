from itertools import combinations

import numpy as np

from uplift_core.models.catalogue import CATALOGUE, COLUMN, ModelSpec
from uplift_core.report.palette import GREY, MODEL_STYLES, arm_style, model_style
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


# Machado, Oliveira and Fernandes's matrices on linear RGB: normal, no red, no green, no blue cones.
VISIONS = np.array(
    [
        np.eye(3),
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ]
)
TO_CONES = np.array([[0.412, 0.536, 0.051], [0.212, 0.681, 0.107], [0.088, 0.282, 0.630]])
TO_OKLAB = np.array([[0.210, 0.794, -0.004], [1.978, -2.429, 0.451], [0.026, 0.783, -0.809]])


def as_seen(colour):
    """In OKLab, where 0.02 is just noticeable, for each kind of vision."""
    linear = ((np.array(list(bytes.fromhex(colour[1:]))) / 255 + 0.055) / 1.055) ** 2.4
    return np.cbrt((VISIONS @ linear).clip(0, 1) @ TO_CONES.T) @ TO_OKLAB.T


def test_all_models_can_be_told_apart_with_any_kind_of_colour_vision():
    assert len(MODEL_STYLES) >= len(CATALOGUE)
    for one, other in combinations(MODEL_STYLES, 2):
        apart = np.linalg.norm(as_seen(one.colour) - as_seen(other.colour), axis=1)
        assert apart[0] > 0.12 and one.marker != other.marker
        assert one.dash != other.dash or apart.min() > 0.1


def test_variants_beyond_the_palette_still_differ_from_every_other_line():
    plan = Plan(tuple(ModelSpec(f"forest {number}", "forest") for number in range(20)))
    styles = [model_style(plan, spec.name) for spec in plan.models]
    assert len({(style.colour, style.dash) for style in styles}) == len(styles)
