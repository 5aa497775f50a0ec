import select
import subprocess
import sys
from pathlib import Path

from hotroute.service.history.manifest import EMPTY
from hotroute.service.jobs.queue import Jobs
from hotroute.service.supervisor import Supervisor
from tests.stores import background, ended, put, texts_job, texts_of

ROOT = Path(__file__).parents[3]

CHILD = """
import os, threading
from hotroute.service.supervisor import exit_with_parent
stop = threading.Event()
exit_with_parent(stop)
print("started", flush=True)
stop.wait()
print("stopped", os.nice(0), flush=True)
"""
PARENT = """
import sys, time
from hotroute.service.supervisor import Supervisor
with Supervisor([sys.executable, "-c", sys.argv[1]], {}):
    time.sleep(600)
"""


def supervised(backend):
    module = "tests.service.jobs.toy_worker"
    argv = [sys.executable, "-m", module, str(backend.folder), backend.url or ""]
    return Supervisor(argv, {"PYTHONPATH": str(ROOT)})


def test_kill_9_during_a_job_loses_nothing_and_the_job_then_ends(backend, store):
    jobs = Jobs(store)
    job = jobs.submit(texts_job("die once", "ordered", {"weather": "rain"}), EMPTY)
    with supervised(backend) as supervisor:
        first_pid = supervisor._child.pid
        assert ended(jobs, job).model_version == 1
        assert supervisor._child.pid != first_pid
    assert texts_of(store) == {"weather": "rain"}


def test_a_job_that_keeps_killing_its_worker_fails_alone_and_frees_the_queue(backend, store):
    jobs = Jobs(store)
    poison = jobs.submit(texts_job("poison", "ordered", {"weather": "rain"}), EMPTY)
    bystander = jobs.submit(background("bystander"), EMPTY)
    behind = jobs.submit(put(taxi="ride"), EMPTY)
    with supervised(backend):
        assert ended(jobs, poison).error.code == "worker_died"
        assert ended(jobs, bystander).status == ended(jobs, behind).status == "succeeded"
    assert texts_of(store) == {"taxi": "ride"}


def test_a_worker_runs_at_low_priority_and_does_not_outlive_a_killed_parent():
    command = [sys.executable, "-c", PARENT, CHILD]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as parent:
        try:
            assert parent.stdout.readline() == "started\n"
        finally:
            parent.kill()
        assert select.select([parent.stdout], [], [], 30)[0]
        word, niceness = parent.stdout.read().split()
    assert word == "stopped"
    assert int(niceness) > 0
