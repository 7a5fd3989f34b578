"""The demo as a project: read like any upload, with its roles confirmed and its costs filled in."""

import io
from dataclasses import replace

from uplift_core.data import demo
from uplift_core.reading.source import Source
from uplift_core.store.choices import ECONOMICS
from uplift_core.store.drafts import Setup, start_draft
from uplift_core.store.home import Home
from uplift_core.store.project import Project
from uplift_core.store.uploads import store_upload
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
