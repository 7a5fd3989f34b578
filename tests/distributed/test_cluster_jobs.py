"""Training and scoring on real worker processes."""

import json
import os
import signal
import time
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from benchmarks.local_cluster import local_cluster, true_profits, write_partitions
from uplift_core.allocation import cutoff
from uplift_core.campaign import assignment
from uplift_core.campaign.request import Layout, ListRequest
from uplift_core.cli.main import main
from uplift_core.data import demo
from uplift_core.data.roles import Roles
from uplift_core.distributed.sampling import FOREST_PLAN, draw_sample
from uplift_core.distributed.training import ClusterTrainer
from uplift_core.distributed.workers import Stage, connect
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.jobs.worker import run_task
from uplift_core.metrics.qini import qini_value
from uplift_core.models.catalogue import ModelSpec
from uplift_core.reading.source import Source
from uplift_core.report.sample_notice import sample_notice
from uplift_core.store.choices import read_plan
from uplift_core.store.drafts import Setup, in_data_folder
from uplift_core.store.project import Project
from uplift_core.store.runs import require_run
from uplift_core.study.comparison import rankings_for
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.targeting import Targeting
from uplift_core.workflow import load, train_form
from uplift_core.workflow import train as training
from uplift_core.workflow.delivery import export, finance_report
from uplift_core.workflow.executor import Machines
from uplift_core.workflow.send import new_campaign

COSTS = replace(demo.ECONOMICS, fixed_cost=300.0)


def quiet(fraction, text):
    pass


def train(
    workers, folder, path, progress=quiet, roles=demo.ROLES, costs=COSTS, plan=FOREST_PLAN, **sizes
):
    """On the workers given, and with small samples and shards."""
    sample = partial(draw_sample, rows=sizes.pop("sample_rows", 15_000))
    request = training.TrainRequest(
        Source(str(folder)), roles, models=plan.models, economics=costs, scheduler="given"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "open_executor", lambda _: nullcontext(Machines(workers)))
        patch.setattr(training, "ClusterTrainer", partial(ClusterTrainer, **sizes))
        patch.setattr(load, "draw_sample", sample)
        training.train(path, request, progress)
    return Project.open(path)


def decide(project, costs=COSTS):
    return Decision(DRScores(require_run(project).study, costs))


def flat(result):
    figures = (result.spend, result.erupt, result.profit, result.over_single)
    return [*result.shares.values(), *(x for each in figures for x in asdict(each).values())]


class Killer:
    """A progress callback that kills a worker of the test's own cluster partway through a stage."""

    def __init__(self, cluster, stage):
        cluster.wait_for_workers(2, timeout=60)  # The last one killed may still be coming back.
        self.cluster, self.stage, self.reports, self.killed = cluster, stage, 0, False

    def __call__(self, fraction, text):
        self.reports += text == self.stage
        if self.reports == 3 and not self.killed:
            os.kill(self.cluster.workers[0].pid, signal.SIGKILL)
            self.killed = True


@pytest.fixture(scope="module")
def trained(workers, test_folder, tmp_path_factory):
    """On four shards, keeping every held-out row."""
    return train(workers, test_folder, tmp_path_factory.mktemp("p") / "p", shard_rows=12_000)


@pytest.fixture(scope="module")
def trained_here(test_folder, tmp_path_factory):
    path, models = tmp_path_factory.mktemp("p") / "p", (FOREST_PLAN.lead, ModelSpec("t", "t"))
    request = training.TrainRequest(
        Source(str(test_folder)), demo.ROLES, models=models, split="holdout", economics=COSTS
    )
    training.train(path, request)
    return Project.open(path)


@pytest.fixture(scope="module")
def audience(tmp_path_factory):
    table = demo.demo_audience(20_000)
    table.loc[5, "customer_id"] = "=1+1"
    table.loc[19_000, "customer_id"] = table.loc[7, "customer_id"]
    return write_partitions(table, tmp_path_factory.mktemp("data") / "audience", 6)


def test_sums_of_partitions_equal_the_figures_of_all_rows_in_memory(trained, test_table):
    summed = decide(trained)
    study = summed.dr_scores.study
    in_memory = Decision(DRScores(replace(study, totals=None), COSTS))
    assert study.totals.held_out_rows == len(study.eval_rows) == pytest.approx(12_000, abs=400)
    assert (
        study.totals.arm_rows == test_table["offer"].value_counts()[list(study.arm_names)].tolist()
    )
    for name in study.totals.policies:
        assert flat(summed.table[name]) == pytest.approx(flat(in_memory.table[name]), abs=1e-6)
    assert summed.verdict.kind == in_memory.verdict.kind == "personalise"
    assert asdict(summed.verdict.gain) == pytest.approx(asdict(in_memory.verdict.gain))
    for offer in (1, 2):
        exact = qini_value(rankings_for(study, offer)["forest"])
        binned = study.totals.qini[study.arm_names[offer]]
        assert asdict(binned) == pytest.approx(asdict(exact), rel=0.01)


def test_the_forest_is_as_accurate_as_one_machines(trained, trained_here):
    customers = demo.demo_audience(30_000, seed=5)
    profits = true_profits(customers)

    def earned(project):
        scored = require_run(project).scorer(["forest"]).score(customers["customer_id"], customers)
        arm = decide(project).lead.choose(scored)
        return profits[np.arange(len(arm)), arm].mean()

    assert earned(trained) > 0.95 * earned(trained_here) > profits.mean(axis=0).max()
    measured = decide(trained).table["forest"].profit.plus(COSTS.fixed_cost / 60_000)
    assert measured.low < earned(trained) < measured.high


def test_a_table_larger_than_a_workers_memory_trains(cluster, workers, tmp_path):
    rng, rows, copies = np.random.default_rng(0), 50_000, 34
    table = pd.DataFrame(rng.normal(size=(rows, 60))).add_prefix("x")
    table["arm"] = rng.integers(2, size=rows)
    table["y"] = table["arm"] * np.sign(table["x0"]) + rng.normal(size=rows)
    folder = write_partitions(table, tmp_path / "test", 1)
    for copy in range(1, copies):
        (folder / f"copy-{copy}.parquet").hardlink_to(folder / "part-000.parquet")
    assert copies * table.memory_usage().sum() > workers.memory

    processes = [worker.pid for worker in cluster.workers.values()]
    roles, free = Roles(treatment="arm", control="0", outcome="y"), Economics()
    plan = FOREST_PLAN.with_setting("forest", "n_estimators", 4)
    sizes = {"sample_rows": 3_000, "kept_rows": 3_000}
    project = train(workers, folder, tmp_path / "p", quiet, roles, free, plan, **sizes)
    assert [worker.pid for worker in cluster.workers.values()] == processes
    assert require_run(project).study.test_rows == copies * rows
    assert decide(project, free).table["forest"].profit.value == pytest.approx(0.5, abs=0.03)


def test_a_worker_killed_in_training_changes_nothing(
    cluster, workers, trained, test_folder, audience, tmp_path, capsys
):
    killer = Killer(cluster, "Binning rows")
    again = train(workers, test_folder, tmp_path / "p", killer, shard_rows=12_000, kept_rows=2_000)
    assert killer.killed
    first, second = (
        require_run(p).scorer(["forest"]).models["forest"].model for p in (trained, again)
    )
    assert np.array_equal(first.trees_.links, second.trees_.links)
    assert np.array_equal(first.trees_.values, second.trees_.values)
    assert decide(again).table["forest"] == decide(trained).table["forest"]

    study = require_run(again).study
    assert len(study.eval_rows) == pytest.approx(2_000, abs=200)
    assert f"all {study.totals.held_out_rows:,} held-out" in sample_notice(study, COSTS)
    dearer = replace(COSTS, value=60.0)
    assert decide(again, dearer).totals is None
    assert "every figure comes from a random" in sample_notice(study, dearer)
    for command in ("compare", "segments"):
        assert main([command, str(again.path), "--json"]) == 0
        printed = capsys.readouterr()
        assert sample_notice(study, COSTS) in printed.err and json.loads(printed.out)
    with new_campaign(again, Targeting(), ListRequest(Source(str(audience))), quiet) as campaign:
        assert sample_notice(study, COSTS) in finance_report(campaign).decode()


def test_a_worker_killed_in_scoring_leaves_the_list_of_one_machine(
    cluster, workers, trained, audience, tmp_path, monkeypatch
):
    monkeypatch.setattr(assignment, "MOST_ROWS_WHOLE", 0)
    monkeypatch.setattr(cutoff, "SORTABLE_MOVES", 100)
    request, targeting = (
        ListRequest(Source(str(audience)), holdout=0.1, seed=0),
        Targeting(budget=6_000.0),
    )
    killer, layout = Killer(cluster, "Scoring the audience"), Layout(per_offer=True)
    for name in ("here", "there"):
        (tmp_path / name).mkdir()
    with new_campaign(trained, targeting, request, quiet) as here:
        expected = export(here, layout, tmp_path / "here")
    with new_campaign(trained, targeting, request, killer, Machines(workers)) as there:
        written = export(there, layout, tmp_path / "there", Machines(workers))
    assert killer.killed
    assert 5_000 < there.record.forecast.spend.value < 7_000
    assert written.defused == expected.defused
    for ending, path in expected.files.items():
        assert written.files[ending].read_bytes() == path.read_bytes()


def test_workers_paused_for_want_of_memory_end_the_job_with_a_message(cluster, workers):
    def pause_above(share, dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = share

    cluster.wait_for_workers(2, timeout=60)
    workers.client.run(pause_above, 0.01)
    try:
        with pytest.raises(InputError, match="for want of memory"):
            replace(workers, patience=0.7).map(time.sleep, [0.2] * 50, Stage(quiet, "", 0, 1))
    finally:
        workers.client.run(pause_above, 0.8)


@pytest.mark.parametrize(
    ("stop", "words"),
    [
        (lambda own: own.scale(0), "no workers left"),
        (lambda own: own.close(), "scheduler was lost"),
    ],
)
def test_a_cluster_that_goes_away_ends_the_job_with_a_message(tmp_path, stop, words):
    pytest.importorskip("distributed", reason="the dask extra is not installed")
    with (
        local_cluster(1, 0, tmp_path, processes=False) as own,
        pytest.raises(InputError, match=words),
        connect(own.scheduler_address, patience=0.5) as workers,
    ):
        stop(own)
        list(workers.spread(time.sleep, [0.1] * 50))


def test_workers_that_vanish_with_finished_results_end_the_job_with_a_message(tmp_path):
    pytest.importorskip("distributed", reason="the dask extra is not installed")
    with (
        local_cluster(1, 0, tmp_path, processes=False) as own,
        connect(own.scheduler_address, patience=0.5) as workers,
    ):
        results = workers.spread(abs, range(5))
        assert next(results) == 0
        while any(task.state != "memory" for task in list(own.scheduler.tasks.values())):
            time.sleep(0.05)
        time.sleep(0.3)  # For the client to hear of it.
        own.sync(own.workers[0].close)
        with pytest.raises(InputError, match="no workers left"):
            list(results)


def test_any_model_gives_the_same_list_from_the_command_line(
    cluster, trained_here, audience, tmp_path
):
    command = [
        "score",
        str(trained_here.path),
        str(audience),
        "--policy=t",
        "--budget=5000",
        "--id=",
        "--random=2%",
        "--seed=0",
    ]
    assert main([*command, f"--out={tmp_path}/here.csv"]) == 0
    assert (
        main([*command, f"--out={tmp_path}/there.csv", "--scheduler", cluster.scheduler_address])
        == 0
    )
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
    assert pd.read_csv(tmp_path / "there.csv")["row"].max() > 19_000


def test_the_sample_is_never_listed_as_the_tests_customers(trained, tmp_path, capsys):
    assert main(["score", str(trained.path), f"--out={tmp_path}/list.csv"]) == 2
    assert "keeps only a sample" in capsys.readouterr().err
    with pytest.raises(InputError, match="only a sample"):
        run_task(trained, "train", {}, quiet)


def test_the_command_trains_on_a_bad_amount_with_arms_named_by_folders(cluster, tmp_path, capsys):
    table = demo.demo_test(6_000).drop(columns=["customer_id", "purchased"])
    table.to_parquet(tmp_path / "test", partition_cols=["offer"])
    command = ["train", f"{tmp_path}/test", f"--project={tmp_path}/p", "--json"]
    command += ["--outcome=order_value", "--better=lower", "--scheduler", cluster.scheduler_address]
    assert main(command) == 0
    printed = json.loads(capsys.readouterr().out)
    means = table.groupby("offer")["order_value"].mean().to_dict()
    assert {name: arm["mean"] for name, arm in printed["arms"].items()} == pytest.approx(means)
    nobody = next(policy for policy in printed["policies"] if policy["name"] == "nobody")
    assert nobody["erupt"]["low"] < means["No coupon"] < nobody["erupt"]["high"]


def test_a_cluster_takes_no_sample(cluster, test_folder, tmp_path, capsys):
    command = ["train", str(test_folder), f"--project={tmp_path}/p", "--sample=10%"]
    assert main([*command, "--scheduler", cluster.scheduler_address]) == 2
    assert "reads every row" in capsys.readouterr().err
    assert not (tmp_path / "p").exists()


def test_customers_repeated_across_partitions_are_refused(workers, tmp_path):
    table = demo.demo_test(4_000)
    folder = write_partitions(pd.concat([table, table[:500]]), tmp_path / "test", 3)
    with pytest.raises(InputError, match="repeat an ID"):
        train(workers, folder, tmp_path / "p", sample_rows=1_500)


def test_the_dashboards_jobs_go_from_a_folder_to_a_list(cluster, audience, tmp_path):
    folder = write_partitions(demo.demo_test(5_000), tmp_path / "test", 2)
    project, address = Project.open_or_create(tmp_path / "p"), cluster.scheduler_address
    request = load.LoadRequest.of(project, Setup(Source(in_data_folder("test/"))), lambda _: folder)
    for task in ("read", "confirm"):
        run_task(project, task, asdict(request) | {"scheduler": address}, quiet)
    assert load.stored_inspection(project, request).rows == 5_000
    assert read_plan(project) == FOREST_PLAN
    arguments = train_form.job_arguments(project, address, lambda _: folder)
    run_task(project, "train", arguments, quiet)
    assert require_run(project).study.test_rows == 5_000
    sending = asdict(ListRequest(Source(str(audience)), name="May")) | {"scheduler": address}
    assert run_task(project, "score", sending, quiet) == {"campaign": "May"}

    (folder / "part-001.parquet").unlink()
    with pytest.raises(InputError, match="have changed"):
        run_task(project, "train", arguments, quiet)
