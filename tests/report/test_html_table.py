import pandas as pd

from uplift_core.report.tables import html_table


def test_figures_are_aligned_intervals_are_stacked_and_names_stay_text():
    row = {"Arm": "1", "<i>Who</i>": "<b>5</b> off", "Rows": "1,200", "Gain": "$5 ($2 to $8)"}
    html = html_table(pd.DataFrame([row]), 'The "arms"', ["Gain"])
    assert '<td class="">1</td><td class="">&lt;b&gt;5&lt;/b&gt; off</td>' in html
    assert '<td class="number">1,200</td>' in html
    assert "<b>$5</b><small><span>$2 to</span> <span>$8</span></small>" in html
    assert "<i>" not in html and '"arms"' not in html
