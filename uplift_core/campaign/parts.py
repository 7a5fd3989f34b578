"""A scored audience on disk, in parts, so that nothing about all its rows is ever in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from uplift_core.allocation.blocks import Hashes
from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.campaign.record import Status


@dataclass(frozen=True, eq=False)
class Assignments:
    """Each row's Status and arm. A held-out row's arm is the offer that it would have got."""

    status: Ints
    arm: Ints

    @classmethod
    def undecided(cls, rows: int) -> "Assignments":
        return cls(np.zeros(rows, np.int8), np.zeros(rows, np.int8))

    def marked(self, rows: Ints | Flags, status: Status, arm: Ints | int = 0) -> "Assignments":
        """A row keeps any status that outranks the new one."""
        new = Assignments(self.status.copy(), self.arm.copy())
        new.status[rows], new.arm[rows] = status, arm
        stays = self.status > status
        new.status[stays], new.arm[stays] = self.status[stays], self.arm[stays]
        return new


@dataclass(frozen=True, eq=False)
class ScoredPart:
    """One chunk's predictions, which never change, and its assignments, which each step rewrites.

    start  the place of its first row in the audience
    """

    path: Path
    start: int
    rows: int
    offers: int

    @property
    def place(self) -> slice:
        return slice(self.start, self.start + self.rows)

    @property
    def slice_path(self) -> Path:
        """The features of the rows drawn for the random slice."""
        return self.path.with_suffix(".slice")

    def read(self, name: str) -> pa.ChunkedArray:
        with pa.OSFile(str(self.path)) as file:
            return pq.ParquetFile(file, pre_buffer=False).read([name], use_threads=False).column(0)

    def tiebreak(self) -> Hashes:
        return np.array(self.read("tiebreak"))

    def lots(self) -> Hashes:
        """What the random draws are made from."""
        return np.array(self.read("lot"))

    def by_arm(self, name: str) -> Floats:
        """(rows, arms) of priority, profit, redemption or uplift."""
        values = np.zeros((self.rows, 1 + self.offers))
        for offer in range(1, 1 + self.offers):
            values[:, offer] = self.read(f"{name}_{offer}")
        return values

    def assignments(self) -> Assignments:
        return Assignments(
            *np.fromfile(self.path.with_suffix(".assigned"), np.int8).reshape(2, self.rows)
        )

    def save(self, assignments: Assignments) -> None:
        self.path.with_suffix(".assigned").write_bytes(
            assignments.status.tobytes() + assignments.arm.tobytes()
        )


def by_part(parts: list[ScoredPart], positions: Ints) -> Iterator[tuple[ScoredPart, Ints]]:
    """Rising places in the audience, as rows of the parts that hold them."""
    cuts = np.searchsorted(positions, [part.start for part in parts[1:]])
    for part, own in zip(parts, np.split(positions, cuts), strict=True):
        if len(own):
            yield part, own - part.start


def mark(parts: list[ScoredPart], positions: Ints, status: Status) -> None:
    for part, rows in by_part(parts, positions):
        part.save(part.assignments().marked(rows, status))


def count_statuses(parts: list[ScoredPart]) -> Ints:
    counts = np.zeros(len(Status), np.int64)
    for part in parts:
        counts += np.bincount(part.assignments().status, minlength=len(Status))
    return counts
