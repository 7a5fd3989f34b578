"""The demo as a project: its test, its audience and what its customers go on to order."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from uplift_core.campaign.record import SENT
from uplift_core.data import demo
from uplift_core.reading.source import Source
from uplift_core.store.campaigns import Campaign
from uplift_core.store.choices import ECONOMICS
from uplift_core.store.disk import replacing
from uplift_core.store.drafts import Setup, start_draft, store_upload
from uplift_core.store.home import Home
from uplift_core.store.project import Project
from uplift_core.workflow.load import LoadRequest, confirm


def create_demo(home: Home) -> Project:
    project = home.create("Demo coupon test")
    content = io.BytesIO(demo.demo_test().to_csv(index=False).encode())
    source = Source(store_upload(project, "demo_coupon_test.csv", content))
    # Known only after a purchase. Left to the leak check, it would open the demo with a warning.
    roles = replace(demo.ROLES, exclude=("order_value",))
    setup = Setup(source, roles, is_demo=True)
    start_draft(project, setup)
    confirm(project, LoadRequest.of(project, setup, project.file))
    project.write(ECONOMICS, demo.ECONOMICS)
    return project


AUDIENCE_FILE = "demo_audience.csv"
FURTHER_ORDERS = 0.3


def audience_file(project: Project) -> Path:
    path = project.work.file(AUDIENCE_FILE)
    if not path.exists():
        with replacing(path) as draft:
            demo.demo_audience().to_csv(draft, index=False)
    return path


def can_simulate(campaign: Campaign) -> bool:
    return campaign.run.dataset.is_demo and campaign.record.audience in (None, AUDIENCE_FILE)


def simulated_orders(campaign: Campaign) -> pd.DataFrame:
    """Next month's, as a shop would export them: buyers only, with a row for each order."""
    record, id_name = campaign.record, str(demo.ROLES.id)
    customers = demo.demo_audience() if record.audience else demo.demo_test()
    ledger = pd.read_parquet(campaign.ledger, partitioning=None)
    sent = ledger[np.isin(ledger["status"], SENT)].set_index("id")["arm"]
    in_demo = np.array([demo.ARMS.index(name) for name in record.arm_names])
    arm = in_demo[sent.reindex(customers[id_name], fill_value=0).to_numpy()]
    seed = demo.TEST_ROWS  # Any seed but the test's own, or its luck would be repeated.
    bought, spent = demo.demo_outcomes(customers, arm, seed)
    orders = bought * (1 + np.random.default_rng(seed).poisson(FURTHER_ORDERS, len(bought)))
    buyer = np.repeat(np.arange(len(bought)), orders)
    return pd.DataFrame(
        {
            id_name: customers[id_name].to_numpy()[buyer],
            "order_id": [f"A{number}" for number in range(1, len(buyer) + 1)],
            "purchased": 1,
            "order_value": (spent[buyer] / orders[buyer]).round(2),
        }
    )


def store_simulated_orders(project: Project, campaign: Campaign) -> str:
    content = simulated_orders(campaign).to_csv(index=False).encode()
    return store_upload(project, "demo_orders.csv", io.BytesIO(content))
