"""Every policy on offer, and what each advises for some customers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import thread_map
from uplift_core.economics import over_nothing
from uplift_core.errors import InputError
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.yardsticks import as_if_nobody_buys_unprompted
from uplift_core.policy.blocks import tiebreak_of
from uplift_core.policy.value import Choice, best_arm, best_on_other_folds
from uplift_core.study.accounts import Accounts
from uplift_core.study.customers import Customers
from uplift_core.study.plan import EVERYONE
from uplift_core.study.segments.conditions import rule_of_each_row
from uplift_core.study.segments.offers import best_offers, held_out_offers


@dataclass(frozen=True, eq=False)
class Policy:
    """held_out  its choice for the judged rows, each made without that row
    choose    its choice for other customers
    model     the model whose policy it is; None for a baseline
    blanket   the arm that it gives everyone, if it is of that kind
    """

    name: str
    title: str
    held_out: Choice
    choose: Callable[[Customers], Ints]
    model: ModelSpec | None = None
    blanket: int | None = None


@dataclass(frozen=True, eq=False)
class Advice:
    """(rows, arms) predictions, each over the control's.

    priority       what to allocate by: with no limits, its largest entry is the policy's choice
    control_spend  (rows,): what the control itself costs, where it is an offer
    """

    priority: Floats
    profit: Floats
    spend: Floats
    uplift: Floats
    control_spend: Floats


def list_policies(accounts: Accounts) -> dict[str, Policy]:
    plan = accounts.study.plan
    each = thread_map(lambda spec: model_policy(accounts, spec), plan.models)
    models = {policy.name: policy for policy in each}
    return models | {policy.name: policy for policy in _baselines(accounts, models[plan.lead.name])}


def find_policy(policies: dict[str, Policy], name: str) -> Policy:
    if name not in policies:
        raise InputError(f"There is no policy {name!r}. Choose from {', '.join(policies)}.")
    return policies[name]


def model_policy(accounts: Accounts, spec: ModelSpec) -> Policy:
    def choose(customers: Customers) -> Ints:
        return best_arm(_preference(accounts, spec, customers))

    return Policy(spec.name, spec.title, Choice(choose(accounts.study.held_out)), choose, spec)


def models_needed(accounts: Accounts, policy: Policy) -> list[str]:
    """The models that must score customers before `advise` can."""
    specs = (policy.model, _informant(accounts, policy))
    return list(dict.fromkeys(spec.name for spec in specs if spec))


def advise(accounts: Accounts, policy: Policy, customers: Customers) -> Advice:
    informant, pricing = _informant(accounts, policy), accounts.pricing(customers)
    outcomes = customers.predictions[informant.name] if informant else customers.outlook.outcome
    priority = profit = over_nothing(pricing.profit(outcomes))
    if policy.model and policy.model.entry.learner.yields == "money":
        priority = profit = over_nothing(customers.predictions[policy.model.name].astype(float))
    elif policy.model is None or policy.model != informant:
        # The policy's own choice stands. Predicted profit only says who goes first under a limit.
        held_out = customers is accounts.study.held_out and policy.held_out.arm is not None
        arm = np.asarray(policy.held_out.arm) if held_out else policy.choose(customers)
        chosen = np.arange(profit.shape[1]) == arm[:, None]
        priority = np.where(chosen, profit.clip(accounts.negligible), -1.0)
        priority[:, 0] = 0
    spend = pricing.spend(outcomes)
    return Advice(priority, profit, over_nothing(spend), over_nothing(outcomes), spend[:, 0].copy())


def _informant(accounts: Accounts, policy: Policy) -> ModelSpec | None:
    """Whose outcomes stand beside a policy's choices: its own if they are sound, or the lead's."""
    for spec in (policy.model, accounts.study.plan.lead):
        if spec and spec.entry.calibrated and spec.entry.learner.yields == "outcomes":
            return spec
    return None


def _preference(accounts: Accounts, spec: ModelSpec, customers: Customers) -> Floats:
    predicted = customers.predictions[spec.name]
    if spec.entry.learner.yields == "outcomes":
        return accounts.pricing(customers).profit(predicted)
    return predicted


def _segment_rules(accounts: Accounts) -> Policy:
    trees = accounts.study.segment_trees

    def choose(customers: Customers) -> Ints:
        offers = best_offers(trees.shown, accounts.profit)
        return offers[rule_of_each_row(trees.shown.rules, customers.columns)]

    held_out = Choice(held_out_offers(trees, accounts.profit))
    return Policy("segments", "Simple rules", held_out, choose)


def _baselines(accounts: Accounts, lead: Policy) -> list[Policy]:
    study = accounts.study
    arms, names = len(study.arm_names), study.arm_names

    def always(arm: int) -> Callable[[Customers], Ints]:
        return lambda customers: np.full(len(customers), arm, np.int8)

    def best_single(name: str, title: str, scores: Floats, first_arm: int) -> Policy:
        # Under a single hold-out there are no other folds, so its rows are split among themselves.
        fold = study.fold if study.folds > 1 else np.arange(len(scores)) % 5
        held_out = Choice(best_on_other_folds(scores, fold, slice(first_arm, None)))
        overall = first_arm + int(scores[:, first_arm:].sum(axis=0).argmax())
        return Policy(name, title, held_out, always(overall), blanket=overall)

    def likely_buyers(customers: Customers) -> Ints:
        outcomes = as_if_nobody_buys_unprompted(customers.outlook.outcome)
        return best_arm(accounts.pricing(customers).profit(outcomes))

    def at_random(customers: Customers) -> Ints:
        draw = tiebreak_of(customers.ids, study.plan.seed + 1) / 2.0**64
        return np.searchsorted(mix.cumsum()[:-1], draw, side="right").astype(np.int8)

    mix, gain = lead.held_out.shares(arms), accounts.economics.gain_word
    nothing = "Send nothing" if study.judged.control_is_untreated else f"Keep {names[0]} for all"
    titles = {"nobody": nothing} | {EVERYONE + name: f"{name} to everyone" for name in names[1:]}
    baselines = [
        Policy(name, title, Choice.everyone(arm, arms), always(arm), blanket=arm)
        for arm, (name, title) in enumerate(titles.items())
    ]
    return [
        _segment_rules(accounts),
        *baselines,
        best_single("best-single", f"Best single action, by {gain}", accounts.single_actions, 0),
        best_single("best-converting", "Best single offer, by outcome", accounts.outcome, 1),
        Policy("random", f"At random, in the mix of {lead.title}", Choice(mix=mix), at_random),
        Policy(
            "likely-buyers", "Likely buyers", Choice(likely_buyers(study.held_out)), likely_buyers
        ),
    ]
