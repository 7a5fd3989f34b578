"""Guessing which column is the arm, the outcome and the ID."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from uplift_core.data import names
from uplift_core.data.arms import arm_labels, control_candidates, require_arms
from uplift_core.data.checks.totals import totals_message
from uplift_core.data.notes import listed, quoted
from uplift_core.data.questions import Question, Unanswered
from uplift_core.data.roles import NO_ID, Roles
from uplift_core.data.table import Table
from uplift_core.errors import InputError

PROBE_ROWS = 20_000


@dataclass(frozen=True)
class Guess:
    """`roles` holds the best guesses. Each doubtful one has a question, likeliest choice first."""

    roles: Roles
    questions: tuple[Question, ...]


def guess_roles(table: Table, given: Roles | None = None) -> Guess:
    """Never raises: a given name that the table does not have is guessed afresh."""
    given = given or Roles()
    asked: list[Question] = []

    def pick(setting: str, text: str, likely: list[str], possible: list[str]) -> str | None:
        if len(likely) != 1:
            asked.append(Question(setting, text, tuple(likely or possible)))
        return likely[0] if likely else None

    treatment, outcome, id_column = (
        names.find(name, table.names) if name else None
        for name in (given.treatment, given.outcome, given.id)
    )
    if id_column is None:
        free = [name for name in table.names if name not in (treatment, outcome)]
        id_column = NO_ID if given.id == NO_ID else _likely_id(table, free, given)
    if treatment is None:
        free = [name for name in table.names if name not in (outcome, id_column)]
        text = "Which column says who got which offer?"
        treatment = pick("treatment", text, _likely_treatments(table, free, given), free)

    labels = arm_labels(table, treatment) if treatment else ()
    control = names.find(given.control, labels) if given.control is not None else None
    if control is None and labels:
        text = f"Which arm of {quoted(treatment)} is the control, or the one to compare with?"
        control = pick("control", text, control_candidates(labels), list(labels))
    if outcome is None:
        taken = (treatment, id_column, given.propensity, *(given.features or ()), *given.exclude)
        free = [name for name in table.names if name not in taken]
        text = "Which column is the outcome that the offers should improve?"
        outcome = pick("outcome", text, *_likely_outcomes(table, free))

    roles = replace(given, treatment=treatment, control=control, outcome=outcome, id=id_column)
    if roles.lower_is_better is None and outcome:
        is_bad = names.says(outcome, names.BAD_OUTCOME_WORDS)
        is_negated = names.says(outcome, names.NOTHING_WORDS)
        roles = replace(roles, lower_is_better=is_bad and not is_negated)
    if roles.control_is_untreated is None and control:
        roles = replace(roles, control_is_untreated=bool(control_candidates((control,))))
        if control_candidates(labels) == [control]:
            roles = replace(roles, control_is_untreated=True)
    return Guess(roles, tuple(asked))


def settle_roles(table: Table, given: Roles) -> Roles:
    """Every role filled in under the table's own names, or an error that says what is missing."""
    given = _under_own_names(table, given)
    guess = guess_roles(table, given)
    roles = guess.roles
    try:
        if roles.treatment:
            labels = require_arms(table, roles.treatment)
            if given.control is not None:
                names.require(given.control, labels, "arm")
        for question in guess.questions:
            if not question.choices:
                raise InputError(
                    f"No column can be the {question.setting}. The file needs a column for the "
                    "arm and one of numbers or yes/no for the outcome. "
                    f"It has {listed(table.names)}."
                )
            raise Unanswered(question)
    except InputError:
        if message := totals_message(table, roles):
            raise InputError(message) from None
        raise
    single = [roles.treatment, roles.outcome, roles.id, roles.propensity]
    single = [name for name in single if name]
    for name in single:
        if single.count(name) > 1 or name in (*(roles.features or ()), *roles.strata):
            raise InputError(f"{quoted(name)} has been given two roles. Give each column one.")
    return roles


def _under_own_names(table: Table, roles: Roles) -> Roles:
    def one(name: str | None) -> str | None:
        return names.require(name, table.names) if name else name

    def several(given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names.require(name, table.names) for name in given))

    return replace(
        roles,
        treatment=one(roles.treatment),
        outcome=one(roles.outcome),
        id=one(roles.id),
        propensity=one(roles.propensity),
        features=None if roles.features is None else several(roles.features),
        exclude=several(roles.exclude),
        before_send=several(roles.before_send),
        scores=several(roles.scores),
        strata=several(roles.strata),
    )


def distinct_share(table: Table, name: str) -> float:
    """Among the first rows."""
    column = table.columns[name]
    rows = min(len(table), PROBE_ROWS)
    if isinstance(column.values, np.ndarray):
        return len(np.unique(column.values[:rows])) / rows
    cells = column.cells()
    if cells.codes is None:
        return len(pc.unique(cells.values[:rows])) / rows
    return len(np.unique(cells.codes[:rows])) / rows


def _likely_id(table: Table, free: list[str], given: Roles) -> str:
    free = [name for name in free if name not in (given.features or ())]
    named = []
    for name in filter(names.is_id_name, free):
        # A customer may have many rows, but a store's or a product's ID repeats far more.
        least = (
            0.05 if names.says(name, names.PERSON_WORDS) else 0.5 if name.lower() == "id" else 0.9
        )
        if distinct_share(table, name) > least and table.columns[name].reading.kind != "yes_no":
            named.append(name)
    if named:
        return max(named, key=lambda n: (names.says(n, names.PERSON_WORDS), "id" in names.words(n)))
    for name in free:
        reading = table.columns[name].reading
        is_code = reading.kind == "text" and not any(" " in text for text in reading.examples)
        if is_code and not table.columns[name].question and distinct_share(table, name) > 0.95:
            return name
    return NO_ID


def _likely_treatments(table: Table, free: list[str], given: Roles) -> list[str]:
    scores = {}
    for name in free:
        reading = table.columns[name].reading
        score = 2.0 * names.says(name, names.TREATMENT_WORDS)
        score += 1.0 * names.says(name, names.WEAK_TREATMENT_WORDS)
        score *= not names.says(name, names.BEFORE_SEND_WORDS)
        if name in (given.features or ()) or not (score or reading.kind in ("category", "yes_no")):
            continue
        labels = arm_labels(table, name)
        if not labels:
            continue
        controls = control_candidates(labels)
        has_given_control = names.find(given.control or "", labels) is not None
        if any(names.says(label, names.CONTROL_WORDS) for label in controls):
            score += 4
        elif controls and score:
            score += 1.5 if reading.kind == "category" else 1
        elif controls and reading.kind == "category":
            score += 1
        score += 0.5 * (score > 0 and len(names.words(name)) == 1) + 2 * has_given_control
        score += 1.0 * (name == table.part_column)
        if score:
            scores[name] = score if len(labels) > 1 else 0.1
    ranked = sorted(scores, key=lambda name: -scores[name])
    return [name for name in ranked if scores[name] > scores[ranked[0]] - 0.5]


def _likely_outcomes(table: Table, free: list[str]) -> tuple[list[str], list[str]]:
    """Those with an outcome's name, yes/no first, and all that could be one."""
    readings = {name: table.columns[name].reading for name in free}
    possible = [
        n for n, r in readings.items() if r.kind in ("yes_no", "number") or len(r.levels) == 2
    ]
    possible.sort(key=lambda name: readings[name].kind != "yes_no")
    likely = [name for name in possible if names.is_outcome_name(name)]
    # "spend" alone is an outcome, but "monthly_spend" beside "purchased" describes the customer.
    plain = names.OUTCOME_WORDS | names.AMOUNT_WORDS | {"flag", "is", "has", "did"}
    return [name for name in likely if plain.issuperset(names.words(name))] or likely, possible
