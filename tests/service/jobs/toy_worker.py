"""A worker process whose jobs can kill it. Run with a data folder and, for Redis, a URL."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

from hotroute.service.store import open_store
from hotroute.service.supervisor import exit_with_parent
from hotroute.service.worker.scheduler import run_worker
from tests.stores import apply_texts

bystanding = threading.Event()


def handle(attempt):
    if attempt.job.step.kind == "die once" and attempt.store.jobs([attempt.job.id])[0].tries == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    if attempt.job.step.kind == "bystander":
        bystanding.set()
        time.sleep(1)
        return attempt.commit()
    if attempt.job.step.kind == "poison":
        bystanding.wait(1)  # In vain on its last try, when it has the process to itself.
        os.kill(os.getpid(), signal.SIGKILL)
    return apply_texts(attempt)


if __name__ == "__main__":
    stop = threading.Event()
    exit_with_parent(stop)
    with open_store(sys.argv[2], Path(sys.argv[1])) as store:
        run_worker(store, lambda *_: handle, "cpu", stop, lease_seconds=0.3)
