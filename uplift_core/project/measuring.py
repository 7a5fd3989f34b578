"""Measures a campaign from later outcomes, and starts the next test from its random slice."""

import io
from pathlib import Path

from uplift_core.campaign.measurement import Measurement, measure, why_unmeasurable
from uplift_core.campaign.outcomes import Orders, Outcomes, read_orders
from uplift_core.campaign.sequel import Sequel, slice_as_test
from uplift_core.data.source import Source
from uplift_core.errors import InputError
from uplift_core.project.campaigns import Campaign
from uplift_core.project.checksums import require_intact
from uplift_core.project.choices import ECONOMICS
from uplift_core.project.drafts import Setup, start_draft
from uplift_core.project.home import Home
from uplift_core.project.intake import Request, confirm
from uplift_core.project.store import Project
from uplift_core.project.uploads import store_upload

RESULT = "result"


def measure_campaign(project: Project, campaign: Campaign, outcomes: Outcomes) -> Measurement:
    """The result is kept with the campaign, in place of any earlier one."""
    if problem := why_unmeasurable(campaign.record):
        raise InputError(problem)
    orders, source = _orders(campaign, outcomes), Path(outcomes.source.path).name
    with project.scratch.folder() as scratch:
        result = measure(campaign.record, campaign.test, campaign.ledger, orders, source, scratch)
    campaign.folder.write(RESULT, result)
    return result


def last_measurement(campaign: Campaign) -> Measurement | None:
    return campaign.folder.find(RESULT, Measurement)


def next_test(project: Project, campaign: Campaign, outcomes: Outcomes) -> Sequel:
    require_intact(campaign.folder)
    summary, orders = campaign.run.dataset.summary, _orders(campaign, outcomes)
    with project.scratch.folder() as scratch:
        return slice_as_test(campaign.record, summary, campaign.folder.path, orders, scratch)


def project_from_slice(
    home: Home, project: Project, campaign: Campaign, outcomes: Outcomes
) -> Project:
    """A new project, with the slice as its confirmed test and the campaign's costs."""
    sequel = next_test(project, campaign, outcomes)
    new = home.create(f"{campaign.record.name}, random slice")
    content = io.BytesIO(sequel.table.to_parquet(index=False))
    setup = Setup(Source(store_upload(new, "random_slice.parquet", content)), sequel.roles)
    start_draft(new, setup)
    new.write(ECONOMICS, campaign.record.economics)
    confirm(new, Request.of(new, setup, new.file))
    return new


def _orders(campaign: Campaign, outcomes: Outcomes) -> Orders:
    run, value = campaign.run, campaign.record.economics.value
    summary = run.dataset.summary
    value_column = str(value) if value in run.record.order_values else None
    return read_orders(outcomes, campaign.record, summary.roles, summary.is_yes_no, value_column)
