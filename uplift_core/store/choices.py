"""What the user has chosen for a project: its data, its costs and what to train."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from uplift_core.data.prepare import Prepared
from uplift_core.economics import Economics
from uplift_core.reading.partitions import Partitioned
from uplift_core.store.dataset import DATA, read_dataset, write_dataset
from uplift_core.store.project import Project, batch_of
from uplift_core.study.plan import Plan

if TYPE_CHECKING:
    from uplift_core.study.targeting import Targeting

ECONOMICS, PLAN, TARGETING = "economics", "plan", "targeting"


def read_economics(project: Project) -> Economics:
    return project.find(ECONOMICS, Economics) or Economics()


def read_plan(project: Project) -> Plan:
    return project.find(PLAN, Plan) or Plan()


def change_plan(project: Project, change: Callable[[Plan], Plan]) -> None:
    project.update(PLAN, Plan(), change)


def read_targeting(project: Project) -> "Targeting":
    # It brings in the models, which reading a file should not wait for.
    from uplift_core.study.targeting import Targeting

    return project.find(TARGETING, Targeting) or Targeting()


def replace_data(
    project: Project,
    prepared: Prepared,
    file_name: str,
    is_demo: bool = False,
    whole: Partitioned | None = None,
) -> None:
    experiment, carry_over = prepared.experiment, carrying_over(project, prepared)
    with batch_of(project) as batch:
        with batch.new_generation(DATA) as draft:
            write_dataset(draft, experiment, prepared.summary, file_name, is_demo, whole)
        batch.update(ECONOMICS, Economics(), carry_over)


def carrying_over(project: Project, prepared: Prepared) -> Callable[[Economics], Economics]:
    """Costs carry over to the arms, and a value to the column, that the new data still has.

    What one outcome was worth says nothing about another.
    """
    experiment, earlier = prepared.experiment, project.current(DATA)
    outcome = prepared.summary.roles.outcome
    is_new_outcome = earlier is not None and read_dataset(earlier).summary.roles.outcome != outcome

    def carried_over(old: Economics) -> Economics:
        contact, conversion, discount = (
            {arm: cost for arm, cost in costs.items() if arm in experiment.arm_names}
            for costs in (old.contact_cost, old.conversion_cost, old.discount_share)
        )
        column_is_gone = isinstance(old.value, str) and old.value not in experiment.columns
        return replace(
            old,
            value=1.0 if column_is_gone or is_new_outcome else old.value,
            contact_cost=contact,
            conversion_cost=conversion,
            discount_share=discount,
        )

    return carried_over
