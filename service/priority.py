"""Letting short requests have the cores first."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress


def lower_priority(niceness: int) -> None:
    """Of this thread and those that it starts. Only Linux keeps a priority for each thread."""
    if sys.platform == "linux":
        os.nice(niceness)


def start_nicely(
    argv: Sequence[str], env: Mapping[str, str], niceness: int, stdout: int | None = None
) -> subprocess.Popen[bytes]:
    """A child process at a lower priority than this one. Its standard input is a pipe."""
    # Its own group keeps a terminal's Ctrl-C from reaching it before the replica drains. Not
    # its own session: Linux's autogroups would then give it an equal share, however nice.
    child = subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=stdout, process_group=0)
    if sys.platform != "win32":
        with suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, child.pid, os.nice(0) + niceness)
    return child
