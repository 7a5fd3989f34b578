"""What can be told of a list before it is made: its audience, its day and its hold-out."""

from dataclasses import dataclass
from functools import cached_property

from uplift_core.campaign.audience import AudienceFile, audience_id
from uplift_core.campaign.audience_questions import placement_words
from uplift_core.campaign.examining import calendar_for, place_by_dates
from uplift_core.campaign.forecast import holdout_tradeoff
from uplift_core.campaign.request import ListRequest
from uplift_core.campaign.scoring import columns_needed
from uplift_core.data import demo
from uplift_core.data.audience import ROW_NUMBER, read_chunks
from uplift_core.data.send_day import date_columns
from uplift_core.metrics.power import HoldoutTradeoff
from uplift_core.reading.files import file_format
from uplift_core.reading.partitions import list_partitions
from uplift_core.reading.parts import open_parts
from uplift_core.reading.source import Source
from uplift_core.store.campaign_drafts import Who
from uplift_core.store.runs import Run
from uplift_core.study.decision import Decision
from uplift_core.study.policies import Policy
from uplift_core.study.targeting import Targeting
from uplift_core.workflow.planning import sendable_policy

PROBE_ROWS = 2_000


@dataclass(frozen=True)
class ChosenAudience:
    """`id_name` is None where rows are known by their number, `source` for the test's own."""

    rows: int
    id_name: str | None
    source: Source | None = None
    id_column: str | None = None


@dataclass(frozen=True, eq=False)
class ListForm:
    run: Run
    decision: Decision
    targeting: Targeting

    @cached_property
    def policy(self) -> Policy:
        return sendable_policy(self.decision, self.targeting)

    @property
    def columns(self) -> list[str]:
        return columns_needed(self.decision.dr_scores, self.policy)

    @property
    def has_dates(self) -> bool:
        return bool(date_columns(self.run.study.readings, self.run.study.eval_rows.features))

    @property
    def own_audiences(self) -> dict[Who, int]:
        """The rows of those that need no file. A cluster leaves only a sample of the test."""
        dataset = self.run.dataset
        rows: dict[Who, int] = {"demo": demo.AUDIENCE_ROWS} if dataset.is_demo else {}
        return rows if dataset.whole else rows | {"test": dataset.summary.rows}

    def id_name(self, audience: ChosenAudience | None) -> str:
        return (audience.id_name if audience else self.run.dataset.summary.id_column) or ROW_NUMBER

    def look_at(self, source: Source, chosen_id: str | None) -> ChosenAudience:
        """Refuses a file whose first rows cannot be scored."""
        summary = self.run.dataset.summary
        id_column = audience_id(ListRequest(source, chosen_id), summary)
        next(read_chunks(source, summary.readings, id_column, self.columns, PROBE_ROWS))
        if file_format(source.parts[0]) == "partitions":
            rows = sum(partition.rows for partition in list_partitions(source.path))
        else:
            rows = sum(map(len, open_parts(source.parts).blocks()))
        return ChosenAudience(rows, id_column, source, chosen_id)

    def day_in_words(self, source: Source, test_sent: str | None) -> str:
        """The day that the file's own dates point to."""
        audience = AudienceFile(source, None, self.run.study.readings)
        return placement_words(place_by_dates(calendar_for(self.run.study, test_sent), audience))

    def tradeoff(self, rows: int) -> HoldoutTradeoff | None:
        dr_scores = self.decision.dr_scores
        return holdout_tradeoff(dr_scores, self.policy, self.targeting.limits(dr_scores), rows)


def names_in(source: Source) -> list[str]:
    return open_parts(source.parts).names
