"""Measures a campaign from later outcomes, and makes the next test of its random slice."""

from pathlib import Path

from uplift_core.campaign.measurement import Measurement, measure, why_unmeasurable
from uplift_core.campaign.outcomes import Orders, Outcomes, read_orders
from uplift_core.campaign.sequel import Sequel, slice_as_test
from uplift_core.data.roles import Roles
from uplift_core.data.source import Source
from uplift_core.errors import InputError
from uplift_core.project.campaigns import Campaign
from uplift_core.project.checksums import require_intact
from uplift_core.project.choices import ECONOMICS
from uplift_core.project.disk import replacing
from uplift_core.project.drafts import Setup, start_draft
from uplift_core.project.home import Home
from uplift_core.project.intake import Request, confirm
from uplift_core.project.store import Project
from uplift_core.project.uploads import store_upload

RESULT = "result"
NEXT_ROLES, NEXT_ROWS = "next-test", "next-test.parquet"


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


def keep_next_test(project: Project, campaign: Campaign, outcomes: Outcomes) -> None:
    """For `project_from_slice`, which then need not read the outcomes."""
    sequel = next_test(project, campaign, outcomes)
    with replacing(campaign.folder.file(NEXT_ROWS)) as draft:
        sequel.table.to_parquet(draft, index=False)
    campaign.folder.write(NEXT_ROLES, sequel.roles)


def project_from_slice(home: Home, campaign: Campaign) -> Project:
    """A new project, with the slice as its confirmed test and the campaign's costs."""
    roles = campaign.folder.read(NEXT_ROLES, Roles)
    with campaign.folder.file(NEXT_ROWS).open("rb") as rows:
        new = home.create(f"{campaign.record.name}, random slice")
        setup = Setup(Source(store_upload(new, "random_slice.parquet", rows)), roles)
    start_draft(new, setup)
    new.write(ECONOMICS, campaign.record.economics)
    confirm(new, Request.of(new, setup, new.file))
    return new


def _orders(campaign: Campaign, outcomes: Outcomes) -> Orders:
    run, value = campaign.run, campaign.record.economics.value
    summary = run.dataset.summary
    value_column = str(value) if value in run.record.order_values else None
    return read_orders(outcomes, campaign.record, summary.roles, summary.is_yes_no, value_column)
