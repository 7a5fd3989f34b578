"""An experiment in a project's folder."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from uplift_core.data.summary import Summary
from uplift_core.experiment import Experiment
from uplift_core.outcome import Outcome, is_yes_no
from uplift_core.reading.partitions import Partitioned
from uplift_core.store.disk import unlinked
from uplift_core.store.folder import Folder, damaged, require_intact, seal

DATA = "data"
ARRAYS = ("arm", "outcome", "propensity")


@dataclass(frozen=True)
class Labels:
    arm_names: tuple[str, ...]
    outcome_name: str
    lower_is_better: bool
    control_is_untreated: bool
    id_name: str
    features: tuple[str, ...]
    extras: tuple[str, ...]
    leaks: tuple[str, ...] = ()
    is_yes_no: bool | None = None  # Where it was not stored, the values tell.


@dataclass(frozen=True)
class Dataset:
    """`fingerprint` is a digest of the experiment as it was read: rows, values and roles.

    `whole` is there if the experiment is only a sample of a table that a cluster reads.
    """

    file_name: str
    fingerprint: str
    summary: Summary
    is_demo: bool = False
    whole: Partitioned | None = None


def write_dataset(
    folder: Folder,
    experiment: Experiment,
    summary: Summary,
    file_name: str,
    is_demo: bool = False,
    whole: Partitioned | None = None,
) -> Dataset:
    own = Folder(folder.file("experiment"))
    write_experiment(own, experiment)
    digests = [whole.digest] if whole else []
    for path in sorted(own.path.iterdir()):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    fingerprint = hashlib.sha256(json.dumps(digests).encode()).hexdigest()[:16]
    dataset = Dataset(file_name, fingerprint, summary, is_demo, whole)
    folder.write("dataset", dataset)
    seal(folder)
    return dataset


def read_dataset(folder: Folder) -> Dataset:
    require_intact(folder, "dataset.json")
    return folder.read("dataset", Dataset)


def write_experiment(folder: Folder, experiment: Experiment) -> None:
    folder.path.mkdir()
    names = tuple(experiment.features), tuple(experiment.extras)
    outcome, untreated = experiment.outcome, experiment.control_is_untreated
    about = experiment.arm_names, outcome.name, outcome.lower_is_better, untreated
    labels = Labels(*about, str(experiment.ids.name), *names, experiment.leaks, outcome.is_yes_no)
    folder.write("labels", labels)
    arrays = experiment.arm, experiment.y, experiment.propensity
    for name, array in zip(ARRAYS, arrays, strict=True):
        write_array(folder, name, array)
    # Stored by position, since the ID may be called "row" beside a feature of that name.
    columns = [experiment.ids, *(column for _, column in experiment.columns.items())]
    table = pa.table({str(place): pa.array(column) for place, column in enumerate(columns)})
    categories = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
    pq.write_table(
        table,
        folder.file("columns.parquet"),
        use_dictionary=categories,
        write_statistics=False,
        write_page_checksum=True,
    )


def read_experiment(folder: Folder, name: str = "experiment") -> Experiment:
    """`folder` is a generation of the data, or a run."""
    require_intact(folder, f"{name}/")
    own = Folder(folder.file(name))
    labels, path = own.read("labels", Labels), own.file("columns.parquet")
    with reading(path), pq.ParquetFile(path, page_checksum_verification=True) as file:
        ids, *columns = (file.read([k]).column(0).to_pandas() for k in file.schema_arrow.names)
        by_name = dict(zip(labels.features + labels.extras, columns, strict=True))
    arm, y, propensity = (read_array(own, array, len(ids)) for array in ARRAYS)
    if arm.min() < 0 or arm.max() >= len(labels.arm_names):
        raise damaged(own.file("arm.npy"))
    features, extras = (
        pd.DataFrame({name: by_name[name] for name in names}, ids.index, copy=False)
        for names in (labels.features, labels.extras)
    )
    yes_no = is_yes_no(y) if labels.is_yes_no is None else labels.is_yes_no
    return Experiment(
        features=features,
        arm=arm,
        y=y,
        propensity=propensity,
        arm_names=labels.arm_names,
        outcome=Outcome(labels.outcome_name, yes_no, labels.lower_is_better),
        ids=ids.rename(labels.id_name),
        extras=extras,
        control_is_untreated=labels.control_is_untreated,
        leaks=labels.leaks,
    )


def read_test_array(folder: Folder, name: str, rows: int) -> np.ndarray:
    """One of the experiment's ARRAYS, without reading its columns."""
    require_intact(folder, f"experiment/{name}.npy")
    return read_array(Folder(folder.file("experiment")), name, rows)


def write_array(folder: Folder, name: str, array: np.ndarray) -> None:
    with unlinked(folder.file(f"{name}.npy")).open("wb") as file:
        # Given a real file, numpy writes past Python, and its error hides that the disk is full.
        np.save(SimpleNamespace(write=file.write), array)


def read_array(folder: Folder, name: str, rows: int) -> np.ndarray:
    """Read whole: Windows cannot move or delete a folder while a file in it is mapped."""
    path = folder.file(f"{name}.npy")
    with reading(path):
        array = np.load(path, allow_pickle=False)
    if array.shape[:1] != (rows,):
        raise damaged(path)
    return array


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (OSError, ValueError, EOFError, pa.ArrowException) as error:
        raise damaged(path) from error
