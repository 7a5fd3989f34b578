"""Whole commands on Criteo-shaped CSV files: time, peak memory, and the models' error."""

import argparse
import os
import shutil
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from benchmarks.accuracy import squared_error
from benchmarks.cases import CRITEO, TEST_ROWS
from benchmarks.peers import OUT
from benchmarks.timing import run_command
from uplift_core.store.project import Project
from uplift_core.store.runs import require_run

BLOCK_ROWS = 1_000_000
CONTACT_COST = 0.01


def simulated_file(rows: int, suffix: str) -> Path:
    path = OUT / f"criteo-{rows}.{suffix}"
    if path.exists():
        return path
    draft, writer = path.with_suffix(".draft"), None
    for start in range(0, rows, BLOCK_ROWS):
        draw = CRITEO.draw(start, min(BLOCK_ROWS, rows - start))
        frame = draw.features.astype("float32").assign(treatment=draw.arm, visit=draw.outcome)
        table = pa.Table.from_pandas(frame.assign(customer_id=frame.index + start + 10**8))
        kind = csv.CSVWriter if suffix == "csv" else parquet.ParquetWriter
        writer = writer or kind(draft, table.schema)
        writer.write_table(table)
    assert writer is not None
    writer.close()
    return draft.rename(path)


def project_for(rows: int, models: str) -> Path:
    return OUT / f"project-{rows}-{models}"


def train(rows: int, models: str) -> str:
    project = project_for(rows, models)
    shutil.rmtree(project, ignore_errors=True)
    flags = ["--project", project, "--outcome", "visit", "--contact-cost", f"1={CONTACT_COST}"]
    flags += [] if models == "default" else ["--models", models]
    seconds, peak = run_command("train", simulated_file(rows, "csv"), *flags)
    run, new = require_run(Project.open(project)), CRITEO.draw(10**9, TEST_ROWS)
    scorer = run.scorer([spec.name for spec in run.study.plan.models])
    predictions = scorer.score(new.features.index.to_series(), new.features).predictions
    errors = ", ".join(
        f"{name} {1e4 * squared_error(by_arm[:, 1:] - by_arm[:, :1], new):.2f}"
        for name, by_arm in predictions.items()
    )
    return f"{seconds:.1f} s, {peak:.2f} GiB; squared error x 10^4: {errors}"


def score(rows: int, models: str) -> str:
    project, out = project_for(1_000_000, models), OUT / "list.csv"
    if not project.exists():
        train(1_000_000, models)
    audience, budget = simulated_file(rows, "parquet"), 0.1 * rows * CONTACT_COST
    seconds, peak = run_command("score", project, audience, "--out", out, "--budget", budget)
    out.unlink()
    return f"{seconds:.1f} s, {peak:.2f} GiB"


CASES = [
    "train:10000:default",
    "train:1000000:default",
    "train:1400000:forest",
    "train:14000000:forest",
    "train:14000000:default",
    "score:1000000:default",
    "score:50000000:default",
]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="COMMAND:ROWS:MODELS")
    OUT.mkdir(exist_ok=True)
    os.environ["LIFTBOARD_HOME"] = str(OUT / "home")
    for case in parser.parse_args(arguments).cases:
        command, rows, models = case.split(":")
        print(case, {"train": train, "score": score}[command](int(rows), models), flush=True)


if __name__ == "__main__":
    main()
