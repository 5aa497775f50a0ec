"""Makes a Redis server write its files anew, so that they no longer hold what was deleted."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import redis

SCRUB_SECONDS = 60.0
_POLL_SECONDS = 0.02
_BUSY = ("in progress", "another child")


@dataclass(frozen=True)
class _File:
    name: str
    command: str
    running: tuple[str, ...]
    """The fields of INFO that are set until the command has ended."""
    outcome: str


_LOG = _File(
    "append-only file",
    "BGREWRITEAOF",
    ("aof_rewrite_in_progress", "aof_rewrite_scheduled"),
    "aof_last_bgrewrite_status",
)
_SNAPSHOT = _File("snapshot", "BGSAVE", ("rdb_bgsave_in_progress",), "rdb_last_bgsave_status")


def rewrite_files(server: Any, deadline: float) -> list[str]:
    """A sentence for each place where deleted data may remain."""
    try:
        info = server.info("persistence") | server.info("replication")
    except redis.ResponseError:
        return [
            "Redis refuses INFO, so its files were not rewritten, and may still hold the erased "
            "data. Run BGREWRITEAOF and BGSAVE on it and on each of its replicas."
        ]
    files = [_LOG] if info.get("aof_enabled") or info.get("aof_rewrites") else []
    files += [_SNAPSHOT] if _may_have_snapshot(server, info) else []
    remains = [
        f"Redis's {file.name} may still hold the erased data: {cause}. Run {file.command} on it "
        "as its administrator, or ask its provider to."
        for file in files
        if (cause := _rewrite(server, file, deadline))
    ]
    if info.get("connected_slaves"):
        remains.append(
            "Redis has replicas, whose own files may still hold the erased data. Run BGREWRITEAOF "
            "and BGSAVE on each of them."
        )
    return remains


def _may_have_snapshot(server: Any, info: dict[str, Any]) -> bool:
    """Redis does not say whether the file exists, so any sign of one counts."""
    if info.get("rdb_saves") or info.get("rdb_last_load_keys_loaded"):
        return True
    try:
        return bool(server.config_get("save").get("save", True))
    except redis.ResponseError:
        return True


def _rewrite(server: Any, file: _File, deadline: float) -> str:
    """The cause if it did not happen. A rewrite that was already running copies the old data."""

    def begins() -> bool:
        try:
            server.execute_command(file.command)
        except redis.ResponseError as error:
            if not any(words in str(error).lower() for words in _BUSY):
                raise
            return False
        return True

    def has_ended() -> bool:
        info = server.info("persistence")
        return not any(info.get(field) for field in file.running)

    try:
        if not (_until(begins, deadline) and _until(has_ended, deadline)):
            return f"its rewrite had not ended after {SCRUB_SECONDS:g} s"
    except redis.ResponseError:
        return f"the server refuses {file.command}"
    failed = server.info("persistence").get(file.outcome, "ok") != "ok"
    return "its rewrite failed, and the server's log says why" if failed else ""


def _until(condition: Callable[[], bool], deadline: float) -> bool:
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True
