"""`analyse`: a test in a DataFrame, checked, trained on and judged."""

import shutil
import tempfile
import weakref
from collections.abc import Hashable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd

from uplift_core.api import keywords as kw
from uplift_core.api.analysis import Analysis
from uplift_core.api.keywords import ByName, Day, Names, Share
from uplift_core.api.messages import naming_keywords
from uplift_core.data.roles import Amounts, OrderRules, Roles
from uplift_core.economics import Economics
from uplift_core.models.catalogue import ModelSpec
from uplift_core.reading.names import find
from uplift_core.store.project import Project
from uplift_core.study.plan import Rebalancing, Split
from uplift_core.workflow.train import Prepared, TrainRequest, train

Better = Literal["higher", "lower"]
ControlGot = Literal["nothing", "offer"]
ZeroOrDrop = Literal["zero", "drop"]
KeepOrDrop = Literal["keep", "drop"]
Repeats = Literal["merge", "keep"]


@naming_keywords()
def analyse(
    frame: pd.DataFrame,
    *,
    treatment: Hashable | None = None,
    control: Hashable | None = None,
    outcome: Hashable | None = None,
    value: float | str = 1.0,
    contact_cost: ByName | None = None,
    conversion_cost: ByName | None = None,
    margin: Share = 1.0,
    fixed_cost: float = 0.0,
    audience_size: int | None = None,
    currency: str = "",
    id: Hashable | None = None,
    sent: Day | None = None,
    better: Better | None = None,
    features: Names | None = None,
    exclude: Names = (),
    before_send: Names = (),
    after_send: Names = (),
    own_scores: Names = (),
    models: str | Iterable[str] | None = None,
    seed: int = 0,
    split: Split = "auto",
    rebalance: Rebalancing = "none",
    sample: Share = 1.0,
    propensity: Hashable | None = None,
    strata: Names = (),
    planned_split: ByName | None = None,
    control_got: ControlGot | None = None,
    success: Hashable | None = None,
    blank_outcome: ZeroOrDrop | None = None,
    unreadable_outcome: ZeroOrDrop | None = None,
    blank_arm: KeepOrDrop | None = None,
    repeats: Repeats | None = None,
    merge_arm: ByName | None = None,
    drop_arm: Names = (),
    rename_arm: ByName | None = None,
    order_id: Hashable | None = None,
    order_status: Hashable | None = None,
    amounts: Amounts | None = None,
    cancelled: Names = (),
    counted: Names = (),
    kind: ByName | None = None,
    decimal: ByName | None = None,
    date_order: ByName | None = None,
) -> Analysis:
    """Check a randomised test, cross-fit models to it, and judge each policy at your costs.

    Each keyword is the flag of `liftboard train` of the same name, and gives the same figures.
    Nothing is kept until `save`.

    Parameters
    ----------
    frame : DataFrame of shape (customers, columns)
        The test. A named index counts as a column.
    treatment, outcome, id : column, optional
        Who got what, the result, and the customer's ID ("" for none). Those left out are guessed.
    control : label, optional
        The arm with which the offers are compared.
    value : number or column
        What one unit of the outcome is worth. `margin` is the share of that which is profit.
    contact_cost, conversion_cost : dict by arm
        Paid for each contact, and on each purchase. The latter may be a share, such as "10%".
    fixed_cost, audience_size, currency
        A cost that is paid once, the customers who share it, and the sign shown before amounts.
    sent : date or column, optional
        The day of the send, from which dates are counted.
    better : "higher" or "lower", optional
        Which way the outcome is good.
    features, exclude, before_send, after_send, own_scores : lists of columns
        The only features; never features; known before the send; recorded after it; your scores.
    models : list of str, optional
        Such as ["auto", "t", "deep=forest:max_depth=20"].
    seed, split, rebalance, sample
        The seed, how rows are held out, how arms are evened out, and the share of rows to use.
    propensity, strata, planned_split
        How arms were assigned: a column of chances, columns of groups, or a dict of shares by arm.
    control_got, success, blank_outcome, unreadable_outcome, blank_arm, repeats, merge_arm, \
drop_arm, rename_arm, order_id, order_status, amounts, cancelled, counted, kind, decimal, date_order
        Answers to questions. The error that asks one shows the keyword and the values it takes.

    Returns
    -------
    Analysis

    Raises
    ------
    InputError
        If the test cannot be used, or leaves open a question that could change the advice.

    References
    ----------
    docs/python.md, and docs/methods.md for the cross-fitting, the AIPW scores and the verdict.
    """
    label, labels, one_of = kw.optional_label, kw.labels, kw.one_of
    statuses = labels(cancelled), labels(counted)
    roles = Roles(
        treatment=label(treatment),
        control=label(control),
        outcome=label(outcome),
        id=label(id),
        sent=kw.day(sent),
        features=None if features is None else labels(features),
        exclude=labels(exclude),
        before_send=labels(before_send),
        after_send=labels(after_send),
        scores=labels(own_scores),
        lower_is_better=_means(one_of("better", better, Better), "lower"),
        control_is_untreated=_means(one_of("control_got", control_got, ControlGot), "nothing"),
        success=label(success),
        blank_outcome=one_of("blank_outcome", blank_outcome, ZeroOrDrop),
        unreadable_outcome=one_of("unreadable_outcome", unreadable_outcome, ZeroOrDrop),
        blank_arm=one_of("blank_arm", blank_arm, KeepOrDrop),
        repeats=one_of("repeats", repeats, Repeats),
        propensity=label(propensity),
        strata=labels(strata),
        planned_split=tuple(
            (arm, kw.number("planned_split", str(part).removesuffix("%")))
            for arm, part in kw.by_name("planned_split", planned_split).items()
        ),
        merged_arms=_pairs("merge_arm", merge_arm),
        dropped_arms=labels(drop_arm),
        renamed_arms=_pairs("rename_arm", rename_arm),
        orders=OrderRules(
            label(order_id), label(order_status), one_of("amounts", amounts, Amounts), *statuses
        ),
    )
    size = None if audience_size is None else kw.whole_number("audience_size", audience_size)

    def economics(prepared: Prepared) -> Economics:
        test = prepared.experiment
        column = isinstance(value, str) and (find(value, test.columns.columns) or value)
        return Economics.of(
            column or kw.number("value", value),
            kw.by_arm("contact_cost", contact_cost, test.arm_names),
            kw.by_arm("conversion_cost", conversion_cost, test.arm_names),
            margin=kw.share("margin", margin),
            fixed_cost=kw.number("fixed_cost", fixed_cost),
            audience_size=size,
            currency=str(currency),
        )

    named = models.split(",") if isinstance(models, str) else models
    with ExitStack() as files, ExitStack() as unless_trained:
        test = kw.source_of(
            files, frame, "frame", kind=kind, decimal=decimal, date_order=date_order
        )
        request = TrainRequest(
            replace(test, sample=kw.share("sample", sample)),
            roles,
            models=None if named is None else tuple(map(ModelSpec.parse, labels(named))),
            seed=kw.whole_number("seed", seed),
            split=one_of("split", split, Split),
            rebalancing=one_of("rebalance", rebalance, Rebalancing),
            economics=economics,
        )
        project = Project(Path(tempfile.mkdtemp(prefix="liftboard-")).resolve())
        unless_trained.callback(weakref.finalize(project, shutil.rmtree, project.path, True))
        train(project.path, request)
        unless_trained.pop_all()
    return Analysis(project)


def _means(choice: str | None, yes: str) -> bool | None:
    return None if choice is None else choice == yes


def _pairs(keyword: str, given: ByName | None) -> tuple[tuple[str, str], ...]:
    return tuple((arm, kw.label(other)) for arm, other in kw.by_name(keyword, given).items())
