"""Every policy on offer, and what each advises for some customers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from uplift_core.allocation.blocks import tiebreak_of
from uplift_core.arrays import Floats, Ints
from uplift_core.economics import over_nothing
from uplift_core.errors import InputError
from uplift_core.metrics.policy_value import Choice, best_arm, best_on_other_folds
from uplift_core.models.baselines import as_if_nobody_buys_unprompted
from uplift_core.models.catalogue import ModelSpec
from uplift_core.parallel import thread_map
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.plan import EVERYONE
from uplift_core.study.segments.conditions import rule_of_each_row
from uplift_core.study.segments.trees import best_offers, held_out_offers
from uplift_core.study.study import Customers


@dataclass(frozen=True, eq=False)
class Policy:
    """out_of_fold  its choice for the evaluation rows, each made without that row
    choose       its choice for other customers
    model        the model whose policy it is; None for a baseline
    blanket      the arm that it gives everyone, if it is of that kind
    """

    name: str
    title: str
    out_of_fold: Choice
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


def list_policies(dr_scores: DRScores) -> dict[str, Policy]:
    plan = dr_scores.study.plan
    each = thread_map(lambda spec: model_policy(dr_scores, spec), plan.models)
    models = {policy.name: policy for policy in each}
    return models | {
        policy.name: policy for policy in _baselines(dr_scores, models[plan.lead.name])
    }


def find_policy(policies: dict[str, Policy], name: str) -> Policy:
    if name not in policies:
        raise InputError(f"There is no policy {name!r}. Choose from {', '.join(policies)}.")
    return policies[name]


def model_policy(dr_scores: DRScores, spec: ModelSpec) -> Policy:
    def choose(customers: Customers) -> Ints:
        return best_arm(_preference(dr_scores, spec, customers))

    return Policy(spec.name, spec.title, Choice(choose(dr_scores.study.out_of_fold)), choose, spec)


def models_needed(dr_scores: DRScores, policy: Policy) -> list[str]:
    """The models that must score customers before `advise` can."""
    specs = (policy.model, _informant(dr_scores, policy))
    return list(dict.fromkeys(spec.name for spec in specs if spec))


def advise(dr_scores: DRScores, policy: Policy, customers: Customers) -> Advice:
    informant, pricing = _informant(dr_scores, policy), dr_scores.pricing(customers)
    outcomes = customers.predictions[informant.name] if informant else customers.nuisances.outcome
    priority = profit = over_nothing(pricing.profit(outcomes))
    if policy.model and policy.model.entry.learner.yields == "money":
        priority = profit = over_nothing(customers.predictions[policy.model.name].astype(float))
    elif policy.model is None or policy.model != informant:
        # The policy's own choice stands. Predicted profit only says who goes first under a limit.
        out_of_fold = (
            customers is dr_scores.study.out_of_fold and policy.out_of_fold.arm is not None
        )
        arm = np.asarray(policy.out_of_fold.arm) if out_of_fold else policy.choose(customers)
        chosen = np.arange(profit.shape[1]) == arm[:, None]
        priority = np.where(chosen, profit.clip(dr_scores.negligible), -1.0)
        priority[:, 0] = 0
    spend = pricing.spend(outcomes)
    return Advice(priority, profit, over_nothing(spend), over_nothing(outcomes), spend[:, 0].copy())


def _informant(dr_scores: DRScores, policy: Policy) -> ModelSpec | None:
    """Whose outcomes stand beside a policy's choices: its own if they are sound, or the lead's."""
    for spec in (policy.model, dr_scores.study.plan.lead):
        if spec and spec.entry.calibrated and spec.entry.learner.yields == "outcomes":
            return spec
    return None


def _preference(dr_scores: DRScores, spec: ModelSpec, customers: Customers) -> Floats:
    predicted = customers.predictions[spec.name]
    if spec.entry.learner.yields == "outcomes":
        return dr_scores.pricing(customers).profit(predicted)
    return predicted


def _segment_rules(dr_scores: DRScores) -> Policy:
    trees = dr_scores.study.segment_trees

    def choose(customers: Customers) -> Ints:
        offers = best_offers(trees.shown, dr_scores.profit)
        return offers[rule_of_each_row(trees.shown.rules, customers.columns)]

    out_of_fold = Choice(held_out_offers(trees, dr_scores.profit))
    return Policy("segments", "Simple rules", out_of_fold, choose)


def _baselines(dr_scores: DRScores, lead: Policy) -> list[Policy]:
    study = dr_scores.study
    arms, names = len(study.arm_names), study.arm_names

    def always(arm: int) -> Callable[[Customers], Ints]:
        return lambda customers: np.full(len(customers), arm, np.int8)

    def best_single(name: str, title: str, scores: Floats, first_arm: int) -> Policy:
        # Under a single hold-out there are no other folds, so its rows are split among themselves.
        fold = study.fold if study.folds > 1 else np.arange(len(scores)) % 5
        out_of_fold = Choice(best_on_other_folds(scores, fold, slice(first_arm, None)))
        overall = first_arm + int(scores[:, first_arm:].sum(axis=0).argmax())
        return Policy(name, title, out_of_fold, always(overall), blanket=overall)

    def likely_buyers(customers: Customers) -> Ints:
        outcomes = as_if_nobody_buys_unprompted(customers.nuisances.outcome)
        return best_arm(dr_scores.pricing(customers).profit(outcomes))

    def at_random(customers: Customers) -> Ints:
        draw = tiebreak_of(customers.ids, study.plan.seed + 1) / 2.0**64
        return np.searchsorted(mix.cumsum()[:-1], draw, side="right").astype(np.int8)

    mix, gain = lead.out_of_fold.shares(arms), dr_scores.economics.gain_word
    nothing = "Send nothing" if study.eval_rows.control_is_untreated else f"Keep {names[0]} for all"
    titles = {"nobody": nothing} | {EVERYONE + name: f"{name} to everyone" for name in names[1:]}
    baselines = [
        Policy(name, title, Choice.everyone(arm, arms), always(arm), blanket=arm)
        for arm, (name, title) in enumerate(titles.items())
    ]
    return [
        _segment_rules(dr_scores),
        *baselines,
        best_single("best-single", f"Best single action, by {gain}", dr_scores.single_actions, 0),
        best_single("best-converting", "Best single offer, by outcome", dr_scores.outcome, 1),
        Policy("random", f"At random, in the mix of {lead.title}", Choice(mix=mix), at_random),
        Policy(
            "likely-buyers",
            "Likely buyers",
            Choice(likely_buyers(study.out_of_fold)),
            likely_buyers,
        ),
    ]
