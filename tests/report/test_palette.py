from uplift_core.report.palette import GREY, arm_style, series_style


def test_control_alone_is_grey():
    assert [arm for arm in range(20) if arm_style(arm).colour == GREY] == [0]


def test_series_can_be_told_apart_without_colour():
    styles = [series_style(position) for position in range(35)]
    assert len({(style.dash, style.marker) for style in styles}) == 35
