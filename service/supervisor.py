"""Keeps one worker process running beside a replica, and never longer than the replica."""

import logging
import os
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Self

from hotroute.service.priority import start_nicely

log = logging.getLogger(__name__)

NICENESS = 5
FIRST_PAUSE_SECONDS = 0.2
LONGEST_PAUSE_SECONDS = 30.0
STEADY_SECONDS = 30.0
STOP_SECONDS = 5.0


class Supervisor:
    """A context manager. `env` is added to this process's own.

    The child should call `exit_with_parent`: its standard input is a pipe that closes when this
    process ends, however it ends.
    """

    def __init__(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        self._argv = list(argv)
        self._env = {**os.environ, **env}
        self._stop = threading.Event()
        self._swap = threading.Lock()
        self._thread = threading.Thread(target=self._watch, name="supervisor", daemon=True)

    def __enter__(self) -> Self:
        self._child = start_nicely(self._argv, self._env, NICENESS)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._swap:
            self._stop.set()
        self._child.terminate()
        self._thread.join(STOP_SECONDS)
        self._child.kill()
        self._thread.join()

    def _watch(self) -> None:
        pause = FIRST_PAUSE_SECONDS
        while True:
            started = time.monotonic()
            with self._child as child:
                status = child.wait()
            if self._stop.is_set():
                return
            if time.monotonic() - started > STEADY_SECONDS:
                pause = FIRST_PAUSE_SECONDS
            log.error("The worker exited with status %d. It restarts in %.1f s.", status, pause)
            self._stop.wait(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
            try:
                with self._swap:
                    if not self._stop.is_set():
                        self._child = start_nicely(self._argv, self._env, NICENESS)
            except OSError as error:
                log.error("The worker cannot be started: %s", error)


def exit_with_parent(stop: threading.Event) -> None:
    """In the child: set `stop` when the parent is gone, and exit soon after in any case."""

    def watch() -> None:
        # Not through sys.stdin, whose lock a blocked thread would hold at interpreter exit.
        while os.read(0, 1):
            pass
        stop.set()
        time.sleep(STOP_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()
