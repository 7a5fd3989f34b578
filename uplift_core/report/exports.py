"""A campaign's rows, chosen, ordered and named for the files that leave Liftboard."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.campaign.database import batches, connect
from uplift_core.campaign.ledger import files_in
from uplift_core.campaign.record import RANDOM, SENT, Record, Status
from uplift_core.campaign.request import Layout
from uplift_core.errors import InputError
from uplift_core.reading.names import key, require, unused
from uplift_core.report.list_files import ListFiles

IS_SENT = f"status IN ({', '.join(str(status.value) for status in SENT)})"
LISTED = f"""
    FROM ledger WHERE {IS_SENT} AND profit < '{{}}'::DOUBLE AND profit >= '{{}}'::DOUBLE
    ORDER BY profit DESC, id
"""
LEFT_ALONE = f"FROM ledger WHERE status = {Status.NOT_TARGETED.value} ORDER BY id"
SOME_PROFITS = f"FROM (SELECT profit FROM ledger WHERE {IS_SENT}) USING SAMPLE 100000 ROWS"
WORDS = ("offer", "status", "targeted_with")
# DuckDB sorts on disk, but the memory that it needs to merge still grows with the rows.
ROWS_A_SORT = 20_000_000

# The customers from below the first expected profit down to the second.
Stretch = tuple[float, float]


@dataclass(frozen=True)
class Export:
    """`files` are by what each adds to the list's name, such as "" or "-5-off-002".

    defused  the cells that got an apostrophe, so that no spreadsheet runs them
    """

    files: dict[str, Path]
    defused: int


@dataclass(frozen=True, eq=False)
class Exporter:
    """`uplift_sign` turns the ledger's uplifts to the file's own direction."""

    record: Record
    ledger: Path
    uplift_sign: int
    layout: Layout

    def write(self, folder: Path, stretches: list[Stretch] | None = None) -> Export:
        """Into `folder`: the whole list, or only those stretches of it."""
        layout, names = self.layout, self.record.arm_names
        arms, slugs = range(layout.content != "everyone", len(names)), _slugs(names)
        groups = {f"-{slugs[arm]}": arm for arm in arms} if layout.per_offer else {"": None}
        with ListFiles(folder, self._schema, layout) as files:
            for group in groups:
                files.start(group)
            for batch in self._rows(
                self.stretches(folder) if stretches is None else stretches, folder
            ):
                for group, arm in groups.items():
                    own = batch if arm is None else batch.filter(pc.equal(batch["arm"], arm))
                    files.write(group, self._columns(own))
        return Export(files.paths(), files.defused)

    def frame(self, scratch: Path) -> pd.DataFrame:
        """What `write` would put in one Parquet file."""
        schema, rows = self._schema, self._rows(self.stretches(scratch), scratch)
        tables = [pa.table(self._columns(batch), schema.names).cast(schema) for batch in rows]
        return pa.concat_tables([schema.empty_table(), *tables]).to_pandas()

    def stretches(self, scratch: Path, fewest: int = 1) -> list[Stretch]:
        """About even ones, best first. Where they part makes no difference to the list."""
        count = max(fewest, math.ceil(self.record.contacted / ROWS_A_SORT))
        cuts = []
        if count > 1:
            with connect(scratch, ledger=files_in(self.ledger)) as database:
                ordered = np.sort(database.sql(SOME_PROFITS).fetchnumpy()["profit"])[::-1]
            cuts = [float(part[0]) for part in np.array_split(ordered, count)[1:] if len(part)]
        return list(pairwise([math.inf, *cuts, -math.inf]))

    def _rows(self, stretches: list[Stretch], scratch: Path) -> Iterator[pa.RecordBatch]:
        """Only the ledger holds the suppressed and the held out: any other file may be mailed."""
        queries = [LISTED.format(*stretch) for stretch in stretches]
        if self.layout.content == "everyone":
            queries.append(LEFT_ALONE)
        elif self.layout.content == "ledger":
            queries = ["FROM ledger"]
        with connect(scratch, ledger=files_in(self.ledger)) as database:
            for query in queries:
                yield from batches(database, query)

    @property
    def _schema(self) -> pa.Schema:
        usual = header(self.record, Layout(self.layout.content))
        types = [pa.string(), *(pa.string() if n in WORDS else pa.float32() for n in usual[1:])]
        return pa.schema(zip(header(self.record, self.layout), types, strict=True))

    def _columns(self, rows: pa.RecordBatch) -> list[pa.Array]:
        if self.layout.content == "ids":
            return [rows["id"]]
        names = pa.array(self.record.arm_names)
        status, arm = rows["status"].to_numpy(), rows["arm"].to_numpy()
        is_sent = np.isin(status, SENT)

        def if_sent(column: str) -> pa.Array:
            return pa.array(np.where(is_sent, rows[column].to_numpy(), 0))

        uplifts = (rows[f"uplift_{offer}"].to_numpy() for offer in range(1, len(names)))
        columns = [
            rows["id"],
            names.take(arm * is_sent),
            if_sent("profit"),
            *(pa.array(self.uplift_sign * uplift + 0) for uplift in uplifts),
        ]
        if self.layout.content != "ledger":
            return columns
        is_targeted = np.isin(status, (Status.CONTACTED, Status.HELD_OUT))
        return [
            *columns,
            pa.array([each.label for each in Status]).take(status),
            pc.if_else(is_targeted, names.take(arm), ""),
            pa.array(_probabilities(self.record)[status]),
            if_sent("spend"),
        ]


def header(record: Record, layout: Layout) -> list[str]:
    rest = ["offer", "expected_profit", *(f"uplift_{offer}" for offer in record.arm_names[1:])]
    if layout.content == "ids":
        rest = []
    elif layout.content == "ledger":
        rest += ["status", "targeted_with", "probability", "expected_spend"]
    usual = [unused(record.id_name, rest), *rest]
    renamed = {require(old, usual, "header"): new.strip() for old, new in layout.headers.items()}
    names = [renamed.get(name, name) for name in usual]
    if "" in names or len(set(names)) < len(names):
        raise InputError("Each header needs a name of its own. Change the blank or repeated one.")
    return names


def _probabilities(record: Record) -> np.ndarray:
    """By status: the chance of the arm given, among the targeted or within the random slice."""
    chances = np.ones(len(Status))
    targeted = max(record.count(Status.CONTACTED, Status.HELD_OUT), 1)
    for status in (Status.CONTACTED, Status.HELD_OUT):
        chances[status] = record.count(status) / targeted
    chances[list(RANDOM)] = 1 / len(record.arm_names)
    return chances


def _slugs(arm_names: tuple[str, ...]) -> list[str]:
    """For file names. Where two would be alike, as "10% off" and "10 off", all are numbered."""
    spaced = ("".join(c if c.isalnum() else " " for c in key(name)[:40]) for name in arm_names)
    slugs = ["-".join(name.split()) or "offer" for name in spaced]
    if len(set(slugs)) == len(slugs):
        return slugs
    return [f"{number}-{slug}" for number, slug in enumerate(slugs)]
