"""The store that replicas and workers on many machines share."""

import json
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import redis

from hotroute.service.store.base import (
    CHUNK_BYTES,
    LANES,
    Head,
    Lane,
    Lease,
    LogEntry,
    Queue,
    RouterOf,
    Store,
    StoredJob,
    Transaction,
    chunks,
    missing_blob,
)
from hotroute.service.store.catalog import DEFAULT
from hotroute.service.store.redis import erasing, files, safety, scripts
from hotroute.service.store.redis.catalog import RedisCatalog
from hotroute.service.store.redis.link import BATCH, RedisLink, batches
from hotroute.service.store.redis.streams import RedisStreams

log = logging.getLogger(__name__)

LISTEN_SECONDS = 0.2
PING_SECONDS = 5.0
_NO_CHANNEL = (
    f"Redis does not let this user publish and subscribe on the channel {scripts.CHANNEL}, so each "
    f"change is noticed up to half a second late. Add &{scripts.CHANNEL} +publish +subscribe +ping "
    "to its ACL."
)


class RedisStore(Store):
    kind = "redis"

    def __init__(self, link: RedisLink, router: RouterOf | None = None) -> None:
        self._link = link.of_router(router.id) if router else link
        self._prefix = self._link.prefix
        self._said_no_channel = False
        self.streams = RedisStreams(self._link)
        self.catalog = router.root.catalog if router else RedisCatalog(link)
        super().__init__((lambda: None) if router else link.primary.close, router)

    def _open(self, router: RouterOf) -> Store:
        return RedisStore(self._link, router)

    def create(self) -> None:
        self.require_durable()
        self._link.run(erasing.CREATE, replicated=True)

    def seal(self) -> None:
        assert self._prefix != scripts.PREFIX
        self._link.run(erasing.SEAL)

    def erase(self) -> None:
        self.seal()
        while self._link.run(erasing.ERASE_SOME):
            pass
        for sentence in self.scrub():
            log.warning(sentence)

    def blob_bytes(self) -> int:
        start = total = 0
        while (page := self._link.run(erasing.MEASURE, start))[0]:
            start, total = start + page[0], total + page[1]
        return total

    def warnings(self) -> list[str]:
        if self._link.may_lose_data:
            return []
        with self._link.client() as client:
            return self._link.on_shard(client, safety.warnings)

    def require_durable(self, *, is_new: bool = False) -> None:
        self._link.require_durable(is_new=is_new)

    def format(self) -> int:
        return int(self._link.run(scripts.READ_FORMAT))

    def raise_format(self, to: int, bodies: Mapping[str, str]) -> None:
        self._link.run(scripts.RAISE_FORMAT, to, json.dumps(bodies), replicated=True)

    def _watch(self) -> Iterator[bool]:
        with self._link.client() as client:
            try:
                yield from self._listen(client)
            except redis.exceptions.NoPermissionError:
                if not self._said_no_channel:
                    log.warning(_NO_CHANNEL)
                self._said_no_channel = True
                for _ in range(int(PING_SECONDS / LISTEN_SECONDS)):  # Then it tries again.
                    time.sleep(LISTEN_SECONDS)
                    yield False

    def _listen(self, client: Any) -> Iterator[bool]:
        client.publish(scripts.CHANNEL, "")  # The scripts ignore it if this is not allowed.
        with client.pubsub() as listener:
            # The confirmation is reported as a change, in case one was missed before subscribing.
            listener.subscribe(scripts.CHANNEL)
            pinged = time.monotonic()
            while self._link.primary.is_current(client):
                message = listener.get_message(timeout=LISTEN_SECONDS)
                yield message is not None and message["type"] != "pong"
                if time.monotonic() - pinged > PING_SECONDS:
                    # A connection that was dropped silently is only detected by writing to it.
                    listener.ping()
                    pinged = time.monotonic()

    def _read_blobs(self, names: Sequence[str]) -> list[bytes]:
        blobs = []
        with self._link.client() as client:
            for batch in batches(names):
                keys = [f"{self._prefix}blob:{name}" for name in batch]
                pipeline = client.pipeline(transaction=False)
                for key in keys:
                    pipeline.hmget(key, "chunks", 0)
                for key, (count, first) in zip(keys, pipeline.execute(), strict=True):
                    rest = [client.hget(key, number) for number in range(1, int(count or 0))]
                    blobs.append(b"".join(chunk or b"" for chunk in [first, *rest]))
        return blobs

    def _write_blobs(self, blobs: Mapping[str, bytes], use_reserve: bool) -> None:
        if not use_reserve:
            self.require_durable()
        script = scripts.PUT_CHUNKS_IN_RESERVE if use_reserve else scripts.PUT_CHUNKS
        args: list[str | int | memoryview] = []
        size = 0
        for name, blob in blobs.items():
            pieces = chunks(blob)
            for number, piece in enumerate(pieces):
                args += [name, number, len(pieces), piece]
                size += len(piece) + CHUNK_BYTES // BATCH
                if size >= CHUNK_BYTES:
                    self._link.run(script, *args)
                    args, size = [], 0
        if args:
            self._link.run(script, *args)

    def head(self) -> Head:
        first, version, digest = self._link.run(scripts.HEAD, replicated=True)
        return Head(int(first), int(version), digest.decode())

    def entries(self, first: int, last: int) -> list[LogEntry]:
        return [
            LogEntry(version, digest.decode(), record.decode(errors="replace"), checkpoint.decode())
            for version, digest, record, checkpoint in self._link.run(scripts.ENTRIES, first, last)
        ]

    def checkpoints(self) -> dict[int, str]:
        return {int(version): name for version, name in self._read_hash("checkpoints").items()}

    def _apply(self, transaction: Transaction, *, mark_work: bool = False) -> bool:
        fields = {name: value for name, value in vars(transaction).items() if value is not None}
        text, marked = json.dumps(fields, default=vars), DEFAULT if mark_work else ""
        return _applied(self._link.run(scripts.APPLY, text, marked, replicated=True))

    def queue(self) -> Queue:
        revision, now, *lists = self._link.run(scripts.QUEUE, *LANES)
        lanes = {lane: ids.decode().splitlines() for lane, ids in zip(LANES, lists, strict=True)}
        return Queue(int(revision), float(now), lanes)

    def ended(self) -> list[str]:
        ids: bytes = self._link.run(scripts.QUEUE, "ended")[-1]
        return ids.decode().splitlines()

    def jobs(self, ids: Sequence[str]) -> list[StoredJob]:
        pages = (self._link.run(scripts.JOBS, *some, replicated=True) for some in batches(ids))
        return [_job(row) for page in pages for row in page]

    def find_job(self, key: str) -> str | None:
        with self._link.client() as client:
            job_id = client.hget(self._prefix + "keys", key)
        return job_id.decode() if job_id else None

    def counts(self) -> dict[str, float]:
        return {name: float(value) for name, value in self._read_hash("counts").items()}

    def lease(self, lane: Lane, token: str, seconds: float, device: str) -> StoredJob | None:
        row = self._link.run(scripts.LEASE, lane, token, seconds, device)
        return _job(row) if row else None

    def renew(self, lease: Lease, seconds: float, progress: float) -> bool:
        return bool(self._link.run(scripts.RENEW, lease.job, lease.token, seconds, progress))

    def release(self, lease: Lease) -> None:
        self._link.run(scripts.RELEASE, lease.job, lease.token)

    def hold(self, name: str, seconds: float) -> None:
        self._link.run(scripts.HOLD, name, seconds)

    def cut(self, first: LogEntry) -> bool:
        arguments = (first.version, first.digest, first.checkpoint)
        return _applied(self._link.run(scripts.CUT, *arguments, replicated=True))

    def blobs_before(self, moment: float) -> list[str]:
        with self._link.client() as client:
            names = client.zrange(self._prefix + "blobs", "-inf", f"({moment!r}", byscore=True)
        return [name.decode() for name in names]

    def sweep(self, hashes: Sequence[str], moment: float) -> int:
        return sum(self._link.run(scripts.SWEEP, moment, *some) for some in batches(hashes))

    def forget(self, ids: Sequence[str]) -> None:
        for some in batches(ids):
            self._link.run(scripts.FORGET, *some)

    def scrub(self) -> list[str]:
        """On every shard of a cluster, since a router's slot may have been on any of them."""
        deadline, remains = time.monotonic() + files.SCRUB_SECONDS, []
        with self._link.client() as client:
            for server in self._link.primary.primaries(client):
                try:
                    remains += files.rewrite_files(server, deadline)
                except (redis.ConnectionError, redis.TimeoutError):
                    if not self._link.url.cluster:
                        raise
                    remains.append(
                        "A shard of the Redis cluster does not answer, and its files may still "
                        "hold the erased data. Run BGREWRITEAOF and BGSAVE on it when it is back."
                    )
        return list(dict.fromkeys(remains))

    def _read_hash(self, key: str) -> dict[str, str]:
        with self._link.client() as client:
            return {k.decode(): v.decode() for k, v in client.hgetall(self._prefix + key).items()}


def _applied(reply: int | bytes) -> bool:
    if isinstance(reply, bytes):
        raise missing_blob(reply.decode())
    return bool(reply)


def _job(row: list[Any]) -> StoredJob:
    job_id, body, leased, tries, device, progress = row
    return StoredJob(
        job_id.decode(), body.decode(), bool(leased), tries, device.decode(), float(progress)
    )
