"""A worker process whose jobs can kill it. Run with a data folder and, for Redis, a URL."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

from hotroute.service.jobs.runner import run_worker
from hotroute.service.jobs.supervisor import exit_with_parent
from hotroute.service.jobs.task import Outcome
from hotroute.service.store import open_store
from tests.stores import apply_texts, eventually


def handle(task):
    def ordered_lane():
        return task.store.jobs(task.store.queue().lanes["ordered"])

    if task.kind == "die once" and ordered_lane()[0].tries == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    if task.kind == "bystander":
        # Until the poison job is gone, unless this job has been given the process to itself.
        eventually(lambda: not ordered_lane() or task.store.jobs([task.id])[0].tries == 3)
        return Outcome()
    if task.kind == "poison":
        time.sleep(0.1)  # Long enough for the other lane to take its job.
        os.kill(os.getpid(), signal.SIGKILL)
    return apply_texts(task)


if __name__ == "__main__":
    stop = threading.Event()
    exit_with_parent(stop)
    with open_store(sys.argv[2], Path(sys.argv[1])) as store:
        run_worker(store, lambda lane: handle, "cpu", stop, lease_seconds=0.3)
