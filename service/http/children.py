"""Files and large writes are read in child processes, so that none can stall serving."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from collections.abc import Awaitable
from contextlib import suppress

from hotroute.model.schema.limits import Limits
from hotroute.service import child
from hotroute.service.child import Fields
from hotroute.service.errors import Overloaded, ServiceError, TooLarge, Unavailable
from hotroute.service.priority import start_nicely

AT_ONCE = 2
NICENESS = 10
PATIENCE_SECONDS = 180
"""The longest that a request may take to wait for a free child and to be read by it."""

Exited = tuple[int, Fields, bytes]


class Children:
    def __init__(self, stopping: asyncio.Event) -> None:
        self._stopping = stopping
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def run(
        self, module: str, fields: Fields, data: bytes, limits: Limits
    ) -> tuple[Fields, bytes]:
        """The child is killed if this is cancelled, or if the service stops."""
        line = child.request_line(fields, len(data), limits)
        status, result, output = await self._while_serving(self._run(module, line, data))
        if status == 0:
            return result, output
        raise _failure(status, result)

    async def _while_serving(self, work: Awaitable[Exited]) -> Exited:
        reading, stopped = asyncio.ensure_future(work), asyncio.ensure_future(self._stopping.wait())
        try:
            done, _ = await asyncio.wait(
                (reading, stopped), timeout=PATIENCE_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            if reading in done:
                return reading.result()
            if stopped in done:
                raise Unavailable("This replica is stopping. Send the request again.")
            raise Overloaded("This replica is too busy to read the body. Try again later.")
        finally:
            reading.cancel()
            stopped.cancel()

    async def _run(self, module: str, line: bytes, data: bytes) -> Exited:
        async with self._turns:
            process = _spawn(module)
            # Shielded, so that it still runs to reap a child that was killed before it began.
            exchange = asyncio.get_running_loop().run_in_executor(
                None, _exchange, process, line, data
            )
            try:
                return await asyncio.shield(exchange)
            finally:
                process.kill()


def _spawn(module: str) -> subprocess.Popen[bytes]:
    """It avoids asyncio's subprocesses, whose `fork` would copy this process's page tables."""
    keyless = {key: value for key, value in os.environ.items() if not key.startswith("HOTROUTE_")}
    return start_nicely([sys.executable, "-P", "-m", module], keyless, NICENESS, subprocess.PIPE)


def _exchange(process: subprocess.Popen[bytes], line: bytes, data: bytes) -> Exited:
    """Write and read in a few large calls, during which this thread does not hold the GIL."""
    assert process.stdin and process.stdout
    with suppress(BrokenPipeError), process:
        process.stdin.write(line)
        process.stdin.write(data)
        process.stdin.flush()
        result, output = process.stdout.readline(), process.stdout.read()
        if process.wait() in (0, child.REFUSED):
            return process.wait(), json.loads(result), output
    return process.wait(), {}, b""


def _failure(status: int, fields: Fields) -> Exception:
    if status == child.REFUSED:
        refusal = ServiceError(fields["message"], code=fields["code"], field=fields["field"])
        refusal.status = fields["status"]
        return refusal
    remedy = "Split it, and send the parts one by one."
    if sys.platform != "win32" and status == -signal.SIGXCPU:
        return TooLarge(f"Reading the body takes over {child.CPU_SECONDS} s. {remedy}")
    # Without memory, a library in Rust or C aborts, or the kernel kills the child.
    if status == child.OUT_OF_MEMORY or status < 0:
        size = f"{child.MEMORY_BYTES / 1e9:g} GB"
        return TooLarge(f"Reading the body needs more memory than it may have ({size}). {remedy}")
    return RuntimeError(f"The reader of a body exited with status {status}.")
