"""The questions about a file of outcomes, and the fields that say how to read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from typing import Any

import streamlit as st

from pages.ui.data.questions import offer_choices
from pages.ui.send.reading import ask
from pages.ui.shell.fields import number_field
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain
from uplift_core.campaign.request import (
    EVERY_ROW,
    LONGEST_WINDOW,
    OPTION_SETTINGS,
    TYPED,
    OutcomeOptions,
)
from uplift_core.data.roles import NO_COLUMN
from uplift_core.reading.questions import Question
from uplift_core.reading.source import Source
from uplift_core.store.campaigns import Campaign
from uplift_core.store.project import Project
from uplift_core.workflow.measure import (
    OutcomesDraft,
    change_outcomes_draft,
    last_measurement,
    read_habits,
)

COLUMN_FIELDS = {"id": "id_column", "outcome": "outcome"}
AMOUNTS = {"line": "Its own row's", "total": "The order's total", "unit": "The price of one unit"}
WORKED_OUT = "Worked out from the file"
FIRST_DAY = date(2000, 1, 1)


@dataclass(frozen=True)
class OutcomeForm:
    project: Project
    campaign: Campaign
    draft: OutcomesDraft

    def ask(self, questions: Sequence[Question]) -> None:
        source = self.draft.source
        assert source is not None
        for question in questions:
            if question.setting not in (*COLUMN_FIELDS, *OPTION_SETTINGS):
                ask(question, source, self.save_source)
                continue
            st.warning(plain(question.text), icon=":material/help:")
            choices = tuple(choice for choice in question.choices if choice != TYPED)
            if choices:
                choose = partial(self._answer, question)
                offer_choices(replace(question, choices=choices), choose, about=source.path)
            if TYPED in question.choices:
                with st.container(width=280):
                    (self._sent if question.setting == "sent" else self._window)(is_asked=True)

    def save_source(self, source: Source) -> None:
        self._save(source=source)

    def show_choices(self, names: list[str]) -> None:
        """Each field shows what the user chose, or else what the result was measured by."""
        options, test = self._shown.options, self.campaign.test
        optional = [*names, NO_COLUMN]
        has_value = (
            self.campaign.record.economics.value in self.campaign.run.record.arrays.order_values
        )
        first, second, *third = st.columns(2 + has_value)
        with first:
            self._choice("Customer ID", self._shown.id_column, self._save, "id_column", names)
        with second:
            self._choice(
                "Outcome" if test.outcome.is_yes_no else "Amount",
                self._shown.outcome,
                self._save,
                "outcome",
                [*names, EVERY_ROW] if test.outcome.is_yes_no else names,
                lambda name: name or "None: every row counts as a yes",
                help=plain(f"It must be the same measure as the test's “{test.outcome.name}”."),
            )
        for column in third:
            with column:
                self._choice("Order value", options.order_value, self._option, "order_value", names)
        for column, (label, current, save, field) in zip(
            st.columns(3),
            [
                ("Order ID", options.orders.order_id, self._rule, "order_id"),
                ("Order status", options.orders.order_status, self._rule, "order_status"),
                ("Order date", options.order_date, self._option, "order_date"),
            ],
            strict=True,
        ):
            with column:
                self._choice(label, current, save, field, optional, lambda name: name or "None")
        with st.expander("The period, and how amounts add up"):
            self._show_details(has_amounts=has_value or not test.outcome.is_yes_no)

    def _show_details(self, has_amounts: bool) -> None:
        options = self._shown.options
        asked = {each.setting for each in self.draft.questions if TYPED in each.choices}
        left, right = st.columns(2)
        with left:
            if "sent" not in asked:
                self._sent(is_asked=False)
            if has_amounts:
                amounts, label = options.orders.amounts, "The amount on a row is"
                self._choice(label, amounts, self._rule, "amounts", list(AMOUNTS), AMOUNTS.get)
        with right:
            if "window" not in asked:
                self._window(is_asked=False)
            if has_amounts:
                number_field(
                    "Multiply amounts by",
                    options.scale or 1,
                    lambda scale: self._option(scale=scale),
                    self._key("scale"),
                    min_value=1e-9,
                    help="0.01 for a file in cents, or the rate from its currency to the test's.",
                )
        self._show_statuses()
        stored(
            st.checkbox,
            "Measure this file even if it is unlike the test",
            options.as_is,
            lambda as_is: self._option(as_is=as_is),
            self._key("as_is"),
            help="Only if you know that it holds every order of all customers.",
        )

    def _show_statuses(self) -> None:
        result = last_measurement(self.campaign)
        if not (statuses := result.reading.statuses if result and result.reading else {}):
            return

        def save(cancelled: list[str]) -> None:
            counted = tuple(label for label in statuses if label not in cancelled)
            self._rule(cancelled=tuple(cancelled), counted=counted)

        cancelled = [label for label, is_void in statuses.items() if is_void]
        label, key = "Statuses that add nothing", self._key("cancelled")
        stored(st.multiselect, label, cancelled, save, key, options=list(statuses))

    def _sent(self, is_asked: bool) -> None:
        known = None if is_asked else self._shown.options.sent or self.campaign.record.sent
        stored(
            st.date_input,
            "Day of the send",
            known,
            lambda day: self._option(sent=day),
            self._key(f"sent {is_asked}"),
            value=None,
            min_value=FIRST_DAY,
            format="YYYY-MM-DD",
        )

    def _window(self, is_asked: bool) -> None:
        number_field(
            "Days counted from the send",
            self._shown.options.window or read_habits(self.project).window,
            lambda days: self._option(window=days),
            self._key(f"window {is_asked}"),
            whole=True,
            min_value=1,
            max_value=LONGEST_WINDOW,
            placeholder="Such as 14" if is_asked else "All in the file",
            help="As many as the test counted. The project remembers this.",
        )

    def _choice(
        self,
        label: str,
        current: str | None,
        save: Callable[..., None],
        field: str,
        choices: list[str],
        wording: Callable[[str], str | None] = str,
        help: str | None = None,
    ) -> None:
        stored(
            st.selectbox,
            label,
            current if current in choices else None,
            lambda choice: save(**{field: choice}),
            self._key(field),
            options=choices,
            index=None,
            format_func=wording,
            placeholder=WORKED_OUT,
            help=help,
        )

    @cached_property
    def _shown(self) -> OutcomesDraft:
        result = last_measurement(self.campaign)
        if result is None or (used := result.reading) is None:
            return self.draft
        return OutcomesDraft(None, used.outcome, used.id_column, options=used.options)

    def _key(self, field: str) -> str:
        """An entry for one campaign's file must never be saved as another's."""
        return f"{field} {self.campaign.record.name} {self.draft.files_taken}"

    def _answer(self, question: Question, choice: str) -> None:
        if question.setting in COLUMN_FIELDS:
            self._save(**{COLUMN_FIELDS[question.setting]: choice})
        else:
            self._change_options(lambda options: options.answering(question, choice))

    def _save(self, **changes: Any) -> None:
        self._change(lambda draft: replace(draft, **changes))

    def _option(self, **changes: Any) -> None:
        self._change_options(lambda options: replace(options, **changes))

    def _rule(self, **changes: Any) -> None:
        self._change_options(lambda was: replace(was, orders=replace(was.orders, **changes)))

    def _change_options(self, change: Callable[[OutcomeOptions], OutcomeOptions]) -> None:
        self._change(lambda draft: replace(draft, options=change(draft.options)))

    def _change(self, change: Callable[[OutcomesDraft], OutcomesDraft]) -> None:
        change_outcomes_draft(self.project, self.campaign, change)
