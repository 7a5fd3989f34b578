import random
import subprocess
import sys
import time
from itertools import pairwise

import psutil
import pytest

from tests.store.stand_in_worker import PARTS
from uplift_core.errors import InputError
from uplift_core.jobs import processes, queue
from uplift_core.jobs.processes import start_module
from uplift_core.jobs.queue import cancel_job, exclusive, latest_job, start_job
from uplift_core.store.home import Home

STAND_IN = "tests.store.stand_in_worker"


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    monkeypatch.setattr(processes, "WORKER_MODULE", STAND_IN)


@pytest.fixture
def project():
    return Home().create("Coupons")


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def ended(project):
    until(lambda: not latest_job(project).active)
    return latest_job(project)


def worker_of(project):
    until(lambda: latest_job(project) and latest_job(project).text.isdigit())
    return psutil.Process(int(latest_job(project).text))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_whole(project):
    run = project.current("run")
    assert [path.read_text() for path in run.path.iterdir()] == [run.id * 1000] * PARTS


def test_a_finished_job_carries_its_result(project):
    start_job(project, "publish", {"times": 1})
    job = ended(project)
    assert (job.state, job.fraction, job.result) == ("done", 1, {"run": project.current("run").id})


@pytest.mark.parametrize(
    ("cause", "words"),
    [("input", "another column"), ("disk", "full"), ("memory", "memory"), ("bug", "unexpected")],
)
def test_a_failure_becomes_a_plain_message(project, cause, words):
    start_job(project, "fail", {"with": cause})
    job = ended(project)
    assert job.state == "failed" and words in job.error and "secret" not in job.error


def test_cancel_stops_the_worker_and_keeps_the_last_run(project):
    start_job(project, "publish", {"times": 1})
    before = ended(project).result["run"]
    start_job(project, "hold", {})
    worker = worker_of(project)
    assert latest_job(project).fraction == 0.25
    cancel_job(project)
    assert ended(project).state == "cancelled" and is_gone(worker)
    assert project.current("run").id == before
    assert not list(project.path.rglob("half.txt"))


def test_a_worker_on_standby_takes_the_next_job_unless_it_has_died(project, monkeypatch):
    started = []

    def start(*arguments):
        started.append(start_module(*arguments))
        return started[-1]

    monkeypatch.setattr(processes, "start_module", start)
    monkeypatch.setattr(processes, "SLOW_IMPORTS", ())
    monkeypatch.setattr(queue, "STANDBY", processes.Standby())
    queue.STANDBY.is_wanted = True
    queue.STANDBY.prepare()
    start_job(project, "publish", {"times": 1})
    assert ended(project).text == str(started[0].pid)

    until(lambda: len(started) == 2)
    queue.STANDBY.is_wanted = False
    with started[1] as waiting:
        waiting.kill()
    start_job(project, "publish", {"times": 1})
    assert (ended(project).state, len(started)) == ("done", 3)


def test_reading_a_file_does_not_wait_for_the_models():
    check = "import sys, uplift_core.workflow.load; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_dashboard_and_the_command_line_never_work_on_one_project_together(project):
    with exclusive(project), pytest.raises(InputError, match="busy"):
        start_job(project, "hold", {})
    start_job(project, "hold", {})
    with pytest.raises(InputError, match="busy"), exclusive(project):
        pass
    with pytest.raises(InputError, match="busy"):
        Home().delete(project.id)
    cancel_job(project)
    assert ended(project).state == "cancelled"


def test_five_users_take_turns_and_each_gets_their_own_result():
    projects = [Home().create(f"User {user}") for user in range(5)]
    for project in projects:
        start_job(project, "take_turn", {})
    results = [ended(project).result for project in projects]
    assert [result["name"] for result in results] == [project.name for project in projects]
    in_order = sorted(results, key=lambda result: result["start"])
    assert all(first["end"] <= second["start"] for first, second in pairwise(in_order))


def test_a_waiting_job_says_so_and_can_be_cancelled(project):
    other = Home().create("Other")
    start_job(other, "hold", {})
    worker_of(other)
    start_job(project, "publish", {"times": 1})
    until(lambda: latest_job(project).text == "Waiting for 1 other job to finish")
    cancel_job(project)
    assert ended(project).state == "cancelled" and project.current("run") is None
    assert latest_job(other).state == "running"
    cancel_job(other)
    ended(other)


def test_twenty_kills_of_the_worker_or_the_server_leave_the_last_run_whole(project):
    server_script = (
        "import sys, time; from uplift_core.jobs import processes, queue;"
        "from uplift_core.store.project import Project;"
        f"processes.WORKER_MODULE = '{STAND_IN}';"
        "queue.start_job(Project.open(sys.argv[1]), 'publish', {'times': 10**6});"
        "time.sleep(120)"
    )
    chance = random.Random(0)
    for kill in range(20):
        with exclusive(project):
            assert latest_job(project) is None
        server = None
        if kill % 2:
            server = subprocess.Popen([sys.executable, "-c", server_script, project.path])
        else:
            start_job(project, "publish", {"times": 10**6})
        worker = worker_of(project)
        time.sleep(chance.uniform(0, 0.05))
        (server or worker).kill()
        if server:
            server.wait()
        until(lambda worker=worker: is_gone(worker))
        job = ended(project)
        assert (job.state, job.error) == ("failed", queue.INTERRUPTED if server else queue.KILLED)
        assert_whole(project)
    start_job(project, "publish", {"times": 1})
    assert ended(project).state == "done"
    assert len(list(project.path.rglob("*.txt"))) == 2 * PARTS


def test_a_job_that_stops_to_ask_keeps_its_questions(project):
    start_job(project, "fail", {"with": "question"})
    job = ended(project)
    assert (job.state, job.questions[0].choices) == ("failed", ("May", "June"))
