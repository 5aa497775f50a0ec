"""Whether a Redis server keeps what it acknowledges, as far as it shows that."""

from typing import Any

import redis

from hotroute.service.errors import StoreError

_SAFE_SETTINGS = {
    "appendfsync": ("always", "a power cut can lose versions and jobs that were acknowledged"),
    "maxmemory-policy": ("noeviction", "it may delete data when memory is short"),
}


class MayLoseData(StoreError):
    code = "store_may_lose_data"
    retry_after = None


def read_info(server: Any, *sections: str) -> dict[str, Any] | None:
    """None if the server refuses INFO. A hosted one that hides CONFIG still answers this."""
    try:
        return dict(server.info(*sections))
    except redis.ResponseError:
        return None


def has_replica(info: dict[str, Any]) -> bool:
    """A replica that is still receiving its first copy does not count: it confirms no write."""
    listed = (info.get(f"slave{number}") for number in range(info.get("connected_slaves", 0)))
    return any(not isinstance(each, dict) or each.get("state") == "online" for each in listed)


def refusal(server: Any, *, is_new: bool = False) -> MayLoseData | None:
    """Why this server must not be given data, if it must not.

    A primary that has lost its replica goes on taking writes while Redis keeps a backlog for that
    replica's return, which by default is an hour.
    """
    info, faults = read_info(server) or {}, {}
    awaits_replica = info.get("repl_backlog_active") and not is_new
    if info.get("aof_enabled") == 0 and not (info.get("connected_slaves") or awaits_replica):
        faults["appendonly yes"] = "no append-only file and no replica, so a restart loses writes"
    if (policy := str(info.get("maxmemory_policy"))).startswith("allkeys-"):
        faults["maxmemory-policy noeviction"] = f"the policy {policy}, so it may delete the model"
    if not faults:
        return None
    outcome = "No store was started in it" if is_new else "It takes no write but to erase"
    return MayLoseData(
        f"Redis has {', and '.join(faults.values())}. {outcome}. Run `redis-cli CONFIG SET "
        f"{' '.join(faults)}` and put the same in its configuration, or start hotroute with "
        "--redis-may-lose-data."
    )


def warnings(server: Any) -> list[str]:
    found = [error.message] if (error := refusal(server)) else []
    if (info := read_info(server)) is None:
        found.append(
            "Redis refuses INFO, so hotroute cannot see its replicas, or whether it keeps what it "
            "acknowledges. Allow INFO for this user."
        )
    try:
        settings = server.config_get(*_SAFE_SETTINGS)
    except redis.ResponseError:
        wanted = ", ".join(f"{name} {safe}" for name, (safe, _) in _SAFE_SETTINGS.items())
        return [*found, f"Redis does not show its settings. Make sure that it has {wanted}."]
    if info and not info.get("aof_enabled"):
        settings.pop("appendfsync", None)
    return found + [
        f"Redis has {name} {settings[name]}, so {risk}. Set {name} {safe}."
        for name, (safe, risk) in _SAFE_SETTINGS.items()
        if settings.get(name, safe) != safe and not settings[name].startswith("allkeys-")
    ]
