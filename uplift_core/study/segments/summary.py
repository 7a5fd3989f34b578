"""The rules that are shown, each with its size, its offer and its measured uplift."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr
from scipy.stats import false_discovery_control

from uplift_core.arrays import Floats, Ints
from uplift_core.data.calendars import day_number
from uplift_core.data.send_day import SendDay
from uplift_core.metrics.estimate import Estimate
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.segments.conditions import Rule, counted_from
from uplift_core.study.segments.effects import PutOff, put_off_by, uplift_among, uplift_scores
from uplift_core.study.segments.trees import RuleTree, best_offers
from uplift_core.study.study import Study

FALSE_CLAIMS = 0.05


@dataclass(frozen=True)
class Segment:
    """share       of all customers
    offer       the arm that earns most here at the present costs, which may be the control
    close_call  another arm may earn as much
    uplift      by offer, on rows that had no say in the rules; more is better
    """

    rule: Rule
    share: float
    offer: str
    close_call: bool
    uplift: dict[str, Estimate | None]


@dataclass(frozen=True)
class Finding:
    """A branch of the tree, in all of whose segments an offer clearly helps, or clearly harms."""

    offer: str
    rule: Rule
    share: float
    uplift: Estimate


@dataclass(frozen=True)
class Segmentation:
    """segments   from the most responsive; they never overlap, and cover everyone
    confirmed  they differ on the measuring rows too; if not, they are not to be shown as findings
    put_off    the model's own groups, for offers that clearly harm no segment
    overall    each offer's uplift over all evaluation rows
    """

    segments: list[Segment]
    confirmed: bool
    findings: list[Finding]
    put_off: list[PutOff]
    overall: dict[str, Estimate | None]
    choosing_rows: int
    measuring_rows: int

    def counted_from(self, sent: SendDay | None) -> "Segmentation":
        """For a send day that was corrected after training. The groups stay the same."""

        def of(rule: Rule) -> Rule:
            return (
                tuple(counted_from(each, day_number(sent.day)) for each in rule) if sent else rule
            )

        return replace(
            self,
            segments=[replace(each, rule=of(each.rule)) for each in self.segments],
            findings=[replace(each, rule=of(each.rule)) for each in self.findings],
            put_off=[replace(each, typical=of(each.typical)) for each in self.put_off],
        )


def find_segments(dr_scores: DRScores) -> Segmentation:
    study = dr_scores.study
    tree, offers = study.segment_trees.shown, study.eval_rows.offers
    members = [np.flatnonzero(tree.leaf == number) for number in range(len(tree.rules))]
    choosing = [rows[tree.grown_on[rows]] for rows in members]
    measuring = [rows[~tree.grown_on[rows]] for rows in members]
    segments = [
        Segment(
            rule=tree.rules[leaf],
            share=len(members[leaf]) / len(tree.leaf),
            offer=study.arm_names[arm],
            close_call=_is_close_call(dr_scores, members[leaf], arm),
            uplift=uplift_among(study, measuring[leaf]),
        )
        for leaf, arm in enumerate(best_offers(tree, dr_scores.profit))
    ]
    confirmed = len(segments) > 1 and _differences_recur(study, choosing, measuring)
    findings = _findings(study, tree, segments, measuring) if confirmed else []
    harmful = {finding.offer for finding in findings if finding.uplift.value < 0}
    unexplained = [k for k, offer in enumerate(offers, 1) if confirmed and offer not in harmful]
    return Segmentation(
        segments=sorted(segments, key=_best_uplift, reverse=True),
        confirmed=confirmed,
        findings=findings,
        put_off=[group for offer in unexplained if (group := put_off_by(study, offer))],
        overall=uplift_among(study, np.arange(len(study.eval_rows))),
        choosing_rows=sum(map(len, choosing)),
        measuring_rows=sum(map(len, measuring)),
    )


def _best_uplift(segment: Segment) -> float:
    return max((uplift.value for uplift in segment.uplift.values() if uplift), default=0)


def _is_close_call(dr_scores: DRScores, rows: Ints, arm: int) -> bool:
    profit, inference = dr_scores.profit[rows], dr_scores.study.inference.unlearned.take(rows)
    others = np.delete(profit, arm, axis=1)
    return any(inference.mean(profit[:, arm] - other).low <= 0 for other in others.T)


def _findings(
    study: Study, tree: RuleTree, segments: list[Segment], measuring: Sequence[Ints]
) -> list[Finding]:
    """Each branch is as wide as it can be, so that its rule is as short as it can be."""
    leaves_of: dict[Rule, list[int]] = {}
    for leaf, path in enumerate(tree.paths):
        for rule in path:
            leaves_of.setdefault(rule, []).append(leaf)
    findings = []
    for offer, signs in zip(study.eval_rows.offers, _clear_signs(segments).T, strict=True):
        agreed = {rule for rule, own in leaves_of.items() if abs(signs[own].sum()) == len(own)}
        widest = (next((rule for rule in path if rule in agreed), None) for path in tree.paths)
        for rule in dict.fromkeys(each for each in widest if each is not None):
            rows = np.concatenate([measuring[leaf] for leaf in leaves_of[rule]])
            share = sum(segments[leaf].share for leaf in leaves_of[rule])
            if uplift := uplift_among(study, rows)[offer]:
                findings.append(Finding(offer, rule, share, uplift))
    return findings


def _clear_signs(segments: list[Segment]) -> Floats:
    """(segments, offers): an uplift's sign if it passes Benjamini and Hochberg's rule, else 0."""

    def errors_from_zero(uplift: Estimate | None) -> float:
        if uplift is None or uplift.low <= 0 <= uplift.high:
            return 0.0
        return uplift.value / max(uplift.standard_error, 1e-30)

    z = np.array([list(map(errors_from_zero, each.uplift.values())) for each in segments])
    adjusted = false_discovery_control(2 * ndtr(-np.abs(z)), axis=None).reshape(z.shape)
    return np.asarray(np.sign(z) * (adjusted < FALSE_CLAIMS))


def _differences_recur(study: Study, choosing: Sequence[Ints], measuring: Sequence[Ints]) -> bool:
    """Whether the uplift seen while choosing the rules predicts that of the other rows."""
    seen = np.array([uplift_scores(study, rows).mean(axis=0) for rows in choosing])
    promised = np.repeat(seen, list(map(len, measuring)), axis=0)
    measured = np.concatenate(measuring)
    found = uplift_scores(study, measured)
    agreement = ((promised - promised.mean(axis=0)) * (found - found.mean(axis=0))).sum(axis=1)
    return study.inference.unlearned.take(measured).mean(agreement).low > 0
