"""A child process that reads one large body, within caps on time and memory.

Standard input is a line of JSON and then the body. It stays open while the result is wanted.
Standard output is also a line of JSON and then bytes. With the status `REFUSED`, the line is an
error.
"""

import gc
import json
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from hotroute.model.errors import InputError
from hotroute.model.schema.limits import Limits
from hotroute.service.errors import ServiceError, from_engine

CPU_SECONDS = 60
MEMORY_BYTES = 1_000_000_000
REFUSED, OUT_OF_MEMORY = 3, 4

Fields = dict[str, Any]
Work = Callable[[Fields, bytes, Limits], tuple[Fields, bytes]]


def request_line(fields: Fields, size: int, limits: Limits) -> bytes:
    limited = limits.model_dump(include=set(Limits.model_fields))
    caps = {"seconds": CPU_SECONDS, "memory": MEMORY_BYTES}
    return json.dumps({"fields": fields, "size": size, "limits": limited, **caps}).encode() + b"\n"


def run(work: Work) -> None:
    gc.disable()  # Reading makes no cycles, and the process is short-lived.
    request = json.loads(sys.stdin.buffer.readline())
    data = sys.stdin.buffer.read(request["size"])
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _cap(request["seconds"], request["memory"])
    try:
        fields, output = work(request["fields"], data, Limits(**request["limits"]))
    except (ServiceError, InputError) as error:
        known = from_engine(error) if isinstance(error, InputError) else error
        fields = {name: getattr(known, name) for name in ("status", "code", "message", "field")}
        _exit(REFUSED, fields, b"")
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    _exit(0, fields, output)


def _exit(status: int, fields: Fields, output: bytes) -> None:
    sys.stdout.buffer.writelines([json.dumps(fields).encode(), b"\n", output])
    sys.stdout.buffer.flush()
    os._exit(status)  # Freeing a million objects one by one would only delay the reply.


def _cap(seconds: int, memory: int) -> None:
    if sys.platform == "linux":
        import resource

        caps = {resource.RLIMIT_CPU: seconds, resource.RLIMIT_DATA: memory, resource.RLIMIT_CORE: 0}
        for kind, most in caps.items():
            _, hard = resource.getrlimit(kind)
            resource.setrlimit(kind, (most if hard < 0 else min(most, hard), hard))


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)
