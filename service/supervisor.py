"""Keeps one worker process running beside a replica, and never longer than the replica."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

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

    def __init__(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        self._argv = list(argv)
        self._env = {**os.environ, **(env or {})}
        self._stop = threading.Event()
        self._swap = threading.Lock()
        self._thread = threading.Thread(target=self._watch, name="supervisor", daemon=True)

    def __enter__(self) -> Self:
        self._child = self._spawn()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._swap:
            self._stop.set()
        self._child.terminate()
        self._thread.join(STOP_SECONDS)
        self._child.kill()
        self._thread.join()

    @property
    def pid(self) -> int:
        return self._child.pid

    def _spawn(self) -> subprocess.Popen[bytes]:
        # Its own group keeps a terminal's Ctrl-C from reaching it before the replica drains. Not
        # its own session: Linux's autogroups would then give it an equal share, however nice.
        child = subprocess.Popen(self._argv, env=self._env, stdin=subprocess.PIPE, process_group=0)
        if sys.platform != "win32":
            with suppress(ProcessLookupError):
                niceness = os.getpriority(os.PRIO_PROCESS, 0) + NICENESS
                os.setpriority(os.PRIO_PROCESS, child.pid, niceness)
        return child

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
                        self._child = self._spawn()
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
