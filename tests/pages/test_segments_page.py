from pathlib import Path

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from uplift_core.cli.main import main
from uplift_core.data.demo import demo_test
from uplift_core.store.home import Home

PAGE = Path(__file__).parents[2] / "pages" / "segments.py"
VIEWS = ("Rules", "What drives uplift", "Uplift by feature", "SQL")


def page_text(frame, folder, monkeypatch):
    """What each view says about a test."""
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    frame.drop(columns="order_value").to_csv(folder / "test.csv", index=False)
    paths = [str(folder / "test.csv"), "--project", str(folder / "project")]
    assert main(["train", *paths, "--outcome", "purchased", "--models", "t"]) == 0
    project, texts = Home().link(folder / "project"), {}
    for view in VIEWS:
        app = AppTest.from_file(PAGE, default_timeout=120)
        app.query_params.update({"project": project.id, "view": view})
        app.run()
        assert not app.exception and not app.error
        shown = (*app.subheader, *app.markdown, *app.code, *app.selectbox)
        texts[view] = " ".join(element.value for element in shown).replace("\\", "")
    return texts


def test_the_page_leads_with_who_responds(tmp_path, monkeypatch):
    texts = page_text(demo_test(8_000), tmp_path, monkeypatch)
    assert texts["Rules"].startswith("Who responds")
    assert "of customers:** share_bought_on_sale is" in texts["Rules"]
    assert "The uplift depends on **share_bought_on_sale**" in texts["What drives uplift"]
    assert texts["Uplift by feature"].endswith("share_bought_on_sale")
    assert 'CAST("share_bought_on_sale" AS DOUBLE PRECISION) END >=' in texts["SQL"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_with_the_arms_shuffled_it_says_that_nothing_stands_out(tmp_path, monkeypatch):
    frame = demo_test(3_000)
    frame["offer"] = np.random.default_rng(0).permutation(frame["offer"].to_numpy())
    texts = page_text(frame, tmp_path, monkeypatch)
    assert all(text.startswith("No segments stand out") for text in texts.values())
    assert "whose" not in texts["Rules"]
