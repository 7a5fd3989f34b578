"""What was read and what the checks found: all that a project keeps about its data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from uplift_core.data.roles import Roles
from uplift_core.data.send_day import SendDay
from uplift_core.errors import InputError
from uplift_core.metrics.estimate import Estimate
from uplift_core.outcome import Outcome
from uplift_core.reading.notes import Note
from uplift_core.reading.questions import Question, one_message
from uplift_core.reading.source import Reading

Level = Literal["ok", "warning", "stop"]
Design = Literal["randomised", "column", "strata", "estimated"]


@dataclass(frozen=True)
class Check:
    """A `stop` blocks training. Answering its `questions`, if it has any, lifts it.

    `name` is a heading for people. A warning that only says what was put right does not undermine
    the verdict, and nor does a stop that leaves the A/B result sound.
    """

    name: str
    level: Level
    message: str
    questions: tuple[Question, ...] = ()
    undermines_verdict: bool = True

    @classmethod
    def asking(cls, name: str, questions: Sequence[Question]) -> "Check":
        """A stop that has nothing to say but its questions."""
        return cls(name, "stop", " ".join(each.text for each in questions), tuple(questions))

    @property
    def is_only_questions(self) -> bool:
        return self.message == " ".join(question.text for question in self.questions)

    @property
    def points(self) -> list[str]:
        """What the command line says: each question, or the message, with its flags."""
        if self.is_only_questions:
            return [question.with_flags for question in self.questions]
        return [" ".join([self.message, *(each.how_to_answer for each in self.questions)]).strip()]

    @property
    def with_flags(self) -> str:
        return one_message(self.points)


@dataclass(frozen=True)
class ArmResult:
    """The plain A/B result, in the file's own direction. The control has no differences.

    events                rows whose outcome is yes, or not zero
    adjusted_difference   weighted by each row's chance of its arm, where those chances vary
    """

    name: str
    rows: int
    events: int
    total: float
    mean: Estimate
    difference: Estimate | None = None
    adjusted_difference: Estimate | None = None


@dataclass(frozen=True)
class Balance:
    """The largest gap between an offer and the control, in standard deviations of a feature."""

    column: str
    difference: float
    beyond_chance: bool
    adjusted_difference: float | None = None


@dataclass(frozen=True)
class Overlap:
    """For each arm, its rows counted in the bins `edges` of the chance of getting an offer.

    `axis` names that chance: with a column of several offers' chances it is the row's own arm's.
    """

    axis: str
    edges: tuple[float, ...]
    counts: dict[str, tuple[int, ...]]
    trimmed: int
    rule: str


@dataclass(frozen=True)
class Summary:
    """`roles` are settled: preparing with them again gives the same experiment.

    leaks     those of `left_out` that `Roles.before_send` puts back
    id_like   those left out as IDs, which it puts back too
    """

    roles: Roles
    rows: int
    features: tuple[str, ...]
    left_out: dict[str, str]
    leaks: tuple[str, ...]
    readings: tuple[Reading, ...]
    notes: tuple[Note, ...]
    is_yes_no: bool
    arms: tuple[ArmResult, ...]
    checks: tuple[Check, ...]
    balance: tuple[Balance, ...]
    design: Design
    overlap: Overlap | None
    sent: SendDay | None = None
    id_like: tuple[str, ...] = ()

    @property
    def id_column(self) -> str | None:
        return self.roles.id or None

    @property
    def stops(self) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.level == "stop")

    @property
    def caveats(self) -> tuple[Check, ...]:
        """The warnings that give a reason to doubt the verdict, to be shown beside it."""
        doubts = (check for check in self.checks if check.level == "warning")
        return tuple(check for check in doubts if check.undermines_verdict)

    @property
    def outcome(self) -> Outcome:
        """In the likelier direction, while that question is open."""
        advised = [each.recommended for each in self.questions if each.setting == "better"]
        lower_is_better = self.roles.lower_is_better or "lower" in advised
        return Outcome(str(self.roles.outcome), self.is_yes_no, lower_is_better)

    @property
    def questions(self) -> tuple[Question, ...]:
        return tuple(question for check in self.stops for question in check.questions)

    @property
    def remarks(self) -> list[str]:
        return [
            *(note.text for note in self.notes),
            *([self.sent.description] if self.sent else []),
        ]

    def require_trainable(self) -> None:
        if self.stops:
            raise InputError(one_message([p for each in self.stops for p in each.points]))


def inspect_json(summary: Summary) -> dict[str, Any]:
    return {
        "rows": summary.rows,
        "treatment": summary.roles.treatment,
        "control": summary.roles.control,
        "outcome": summary.roles.outcome,
        "better": summary.outcome.better,
        "id": summary.id_column,
        "sent": summary.sent and summary.sent.day.isoformat(),
        "features": list(summary.features),
        "left_out": dict(summary.left_out),
        "arms": {arm.name: {"rows": arm.rows, "mean": arm.mean.value} for arm in summary.arms},
        "checks": [
            {"name": check.name, "level": check.level, "message": check.with_flags}
            for check in summary.checks
        ],
        "notes": summary.remarks,
    }
