"""Guessing which column is the arm, the outcome and the ID."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from uplift_core.data.arms import (
    arm_labels,
    control_candidates,
    edited_labels,
    edited_name,
    require_arms,
    with_known_arms,
)
from uplift_core.data.checks.totals import totals_message
from uplift_core.data.direction import lower_is_better
from uplift_core.data.roles import NO_ID, ROLES_OF_ONE_COLUMN, ROLES_OF_SEVERAL_COLUMNS, Roles
from uplift_core.data.send_day import settle_sent
from uplift_core.errors import InputError
from uplift_core.reading import names
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.reading.table import Table

PROBE_ROWS = 20_000
# A column whose only sign of being the treatment is a value such as "None" scores less.
CONVINCING_SCORE = 1.75
_TREATMENT_NAMES = names.TREATMENT_WORDS | names.WEAK_TREATMENT_WORDS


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
        likely, is_convincing = _likely_treatments(table, free, given)
        if not is_convincing:
            likely, free = [], list(dict.fromkeys([*likely, *free]))
        treatment = pick("treatment", text, likely, free)

    in_file = arm_labels(table, treatment) if treatment else ()
    labels = edited_labels(in_file, given)
    # An arm that is renamed is still the control.
    controls = list(edited_labels(tuple(control_candidates(in_file)), given))
    controls = controls or control_candidates(labels)
    control = _given_control(given, in_file)
    if control is None and labels:
        text = f"Which arm of {quoted(treatment)} is the control, or the one to compare with?"
        control = pick("control", text, controls, list(labels))
    if outcome is None:
        taken = (treatment, id_column, given.propensity, *(given.features or ()), *given.exclude)
        free = [name for name in table.names if name not in (*taken, *given.before_send)]
        text = "Which column is the outcome that the offers should improve?"
        outcome = pick("outcome", text, *_likely_outcomes(table, free))

    roles = replace(given, treatment=treatment, control=control, outcome=outcome, id=id_column)
    if roles.lower_is_better is None and outcome:
        roles = replace(roles, lower_is_better=lower_is_better(outcome, roles.success))
    if roles.control_is_untreated is None and control:
        is_untreated = controls == [control] or bool(control_candidates((control,)))
        roles = replace(roles, control_is_untreated=is_untreated)
    return Guess(roles, tuple(asked))


def _given_control(given: Roles, in_file: tuple[str, ...]) -> str | None:
    """It may be named as the file has it, or as it was renamed."""
    if given.control is None:
        return None
    labels = edited_labels(in_file, given)
    if found := names.find(given.control, labels):
        return found
    label = names.find(given.control, in_file)
    return names.find(edited_name(label, given) or "", labels) if label else None


def settle_roles(table: Table, given: Roles) -> Roles:
    """Every role filled in under the table's own names, or an error that says what is missing."""
    given = _under_own_names(table, given)
    guess = guess_roles(table, given)
    try:
        if treatment := guess.roles.treatment:
            in_file = require_arms(table, treatment)
            if (spelled := with_known_arms(given, in_file)) != given:
                given, guess = spelled, guess_roles(table, spelled)
            if given.control is not None and _given_control(given, in_file) is None:
                names.require(given.control, edited_labels(in_file, given), "arm")
        for question in guess.questions:
            if not question.choices:
                raise InputError(
                    f"No column can be the {question.setting}. The file needs a column for the "
                    "arm and one of numbers or yes/no for the outcome. "
                    f"It has {listed(table.names)}."
                )
        if guess.questions:
            raise Unanswered(*guess.questions)
    except InputError:
        if message := totals_message(table, guess.roles):
            raise InputError(message) from None
        raise
    roles = replace(guess.roles, sent=settle_sent(given.sent, table.readings))
    single = [name for role in ROLES_OF_ONE_COLUMN if (name := getattr(roles, role))]
    for name in single:
        if single.count(name) > 1 or name in (*(roles.features or ()), *roles.strata):
            raise InputError(f"{quoted(name)} has been given two roles. Give each column one.")
    if both := [name for name in roles.after_send if name in (*roles.before_send, *roles.strata)]:
        raise InputError(f"{listed(both)} cannot be from both before and after the send.")
    return roles


def _under_own_names(table: Table, roles: Roles) -> Roles:
    named: dict[str, Any] = {}
    for role in ROLES_OF_ONE_COLUMN:
        if name := getattr(roles, role):
            named[role] = names.require(name, table.names)
    for role in ROLES_OF_SEVERAL_COLUMNS:
        if given := getattr(roles, role):
            named[role] = tuple(dict.fromkeys(names.require(name, table.names) for name in given))
    return replace(roles, **named)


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


def _likely_treatments(table: Table, free: list[str], given: Roles) -> tuple[list[str], bool]:
    """Those that score best, and whether that is enough to go by."""
    scores = {}
    for name in free:
        reading = table.columns[name].reading
        score = 2.0 * names.says(name, names.TREATMENT_WORDS)
        score += 1.0 * names.says(name, names.WEAK_TREATMENT_WORDS)
        score *= not names.says(name, names.BEFORE_SEND_WORDS)
        is_place = names.says(name, names.PLACE_WORDS) and not score
        if name in (given.features or ()) or not (score or reading.kind in ("category", "yes_no")):
            continue
        labels = arm_labels(table, name)
        if not labels:
            continue
        controls = control_candidates(labels)
        has_given_control = names.find(given.control or "", labels) is not None
        if is_place and all(len(label) <= 3 for label in controls):
            continue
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
    best = max(scores.values(), default=0)
    # A name alone, such as "segment", is worth a guess: the control is then asked about.
    is_named = bool(ranked) and names.says(ranked[0], _TREATMENT_NAMES)
    return [n for n in ranked if scores[n] > best - 0.5], is_named or best >= CONVINCING_SCORE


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
