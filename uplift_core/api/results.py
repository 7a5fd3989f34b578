"""A trained project's verdict and tables, as they now stand, and how a notebook shows them."""

from dataclasses import asdict, dataclass
from html import escape
from typing import Any

import pandas as pd

from uplift_core.api.messages import naming_keywords, with_keywords
from uplift_core.data.summary import Summary, inspect_json
from uplift_core.metrics.estimate import Estimate
from uplift_core.store.choices import read_economics, read_targeting
from uplift_core.store.project import Project
from uplift_core.store.runs import RUN
from uplift_core.workflow.decide import Decided, decide
from uplift_core.workflow.segments import Segmented, segments


@dataclass(frozen=True)
class Recommendation:
    """The `verdict` of `liftboard train --json`. Estimates are money per customer.

    offer    the one to send to everyone, if `kind` is "single_offer"
    policy   the one that `allocate` follows
    """

    kind: str
    offer: str | None
    policy: str
    profit: Estimate
    gain_from_personalising: Estimate
    best_offer_over_second: Estimate | None
    conclusive: bool
    customers_needed: int | None
    text: str
    caveats: list[str]

    def __str__(self) -> str:
        return "\n".join([self.text, *(f"Before you act on it: {each}" for each in self.caveats)])


@dataclass
class _Findings:
    """What has been worked out for one `state` of the project."""

    state: object
    decided: Decided
    json: dict[str, Any] | None = None
    segmented: Segmented | None = None


class ResultTables:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._last: _Findings | None = None

    @property
    def verdict(self) -> Recommendation:
        """What to do, within the project's limits. Its attributes are the JSON's keys."""
        found: dict[str, Any] = {
            name: Estimate(**each) if isinstance(each, dict) else each
            for name, each in self._json["verdict"].items()
        }
        found["caveats"] = list(map(with_keywords, found["caveats"]))
        return Recommendation(**found)

    @property
    def policies(self) -> pd.DataFrame:
        """A row for each policy, by name, with its figures per customer and no limits."""
        return _table(self._json["policies"]).set_index("name")

    @property
    def models(self) -> pd.DataFrame:
        """A row for each model and offer, with its out-of-fold Qini value."""
        return _table(self._json["models"])

    @property
    def arms(self) -> pd.DataFrame:
        """A row for each arm, by name: the plain A/B result."""
        arms = _table([asdict(arm) for arm in self._summary.arms]).set_index("name")
        return arms.dropna(axis=1, how="all")

    @property
    def checks(self) -> pd.DataFrame:
        """A row for each check of the test: its `name`, `level` and `message`."""
        checks = _table(inspect_json(self._summary)["checks"])
        return checks.assign(message=checks["message"].map(with_keywords))

    @property
    def features(self) -> pd.DataFrame:
        """A row for each column that might be a feature: whether it is `used`, or the `reason`."""
        reasons = dict.fromkeys(self._summary.features, "") | self._summary.left_out
        rows = [(name, name in self._summary.features, why) for name, why in reasons.items()]
        return pd.DataFrame(rows, columns=["name", "used", "reason"]).set_index("name")

    @property
    def segments(self) -> pd.DataFrame:
        """A row for each rule. Unless they are `confirmed`, their differences may be chance."""
        found = self._segmented
        return _table(found.segments_json()).assign(confirmed=found.found.confirmed)

    def __repr__(self) -> str:
        return "\n\n".join([*self._paragraphs(), self._shown_policies().to_string(index=False)])

    def _repr_html_(self) -> str:
        # Jupyter would typeset whatever lies between two dollar signs.
        return "".join(
            [
                '<div class="tex2jax_ignore mathjax_ignore">',
                *(f"<p>{escape(paragraph)}</p>" for paragraph in self._paragraphs()),
                self._shown_policies().to_html(index=False, border=0, escape=True),
                "</div>",
            ]
        )

    def _shown_policies(self) -> pd.DataFrame:
        return self._decided.policies.text.replace("\n", "; ", regex=True)

    def _paragraphs(self) -> list[str]:
        """The roles come first, since they may have been guessed."""
        summary, roles = self._summary, self._summary.roles
        test = (
            f"{self._decided.run.study.test_rows:,} rows. Treatment {roles.treatment!r}, control "
            f"{roles.control!r}, outcome {roles.outcome!r} ({summary.outcome.better} is better)."
        )
        left_out = [f"Left out {name!r}: {why}" for name, why in summary.left_out.items()]
        return [test, *str(self.verdict).splitlines(), *left_out, *summary.remarks]

    @property
    def _findings(self) -> _Findings:
        """The dashboard may change the project meanwhile, and `allocate` would follow it."""
        project = self._project
        with naming_keywords():
            state = project.current(RUN), read_economics(project), read_targeting(project)
            if self._last is None or self._last.state != state:
                self._last = _Findings(state, decide(project))
        return self._last

    @property
    def _decided(self) -> Decided:
        return self._findings.decided

    @property
    def _summary(self) -> Summary:
        return self._decided.run.dataset.summary

    @property
    def _json(self) -> dict[str, Any]:
        found = self._findings
        found.json = found.json or found.decided.to_json()
        return found.json

    @property
    def _segmented(self) -> Segmented:
        found = self._findings
        found.segmented = found.segmented or segments(self._project, found.decided.run)
        return found.segmented


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame([_flat(row) for row in rows])


def _flat(row: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """An estimate `profit` becomes the columns profit, profit_low and profit_high."""
    cells: dict[str, Any] = {}
    for key, cell in row.items():
        name = prefix + key
        if isinstance(cell, dict) and set(cell) == {"value", "low", "high"}:
            cells |= {name: cell["value"], f"{name}_low": cell["low"], f"{name}_high": cell["high"]}
        elif isinstance(cell, dict):
            cells |= _flat(cell, f"{name}_")
        else:
            cells[name] = cell
    return cells
