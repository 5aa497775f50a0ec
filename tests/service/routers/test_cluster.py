"""Routers on a real Redis Cluster, under a worker whose handler stands where the model would."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hotroute.service.errors import StoreUnreachable
from hotroute.service.history.manifest import EMPTY
from hotroute.service.jobs.queue import Jobs
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import RouterSettings
from hotroute.service.store import open_store
from tests.redis_cluster import RedisCluster
from tests.redis_group import PATIENCE
from tests.stores import eventually, put, texts_of, working


def patiently(call):
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return call()
        except StoreUnreachable:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def test_no_acknowledged_write_is_lost_or_doubled_by_a_resharding_or_a_failover(tmp_path):
    with (
        RedisCluster(tmp_path, password="s3cret") as cluster,
        open_store(cluster.url, tmp_path) as store,
        open_store(cluster.url, tmp_path, wait_replicas=0) as unwaiting,
        working(unwaiting, lease_seconds=1),
        ThreadPoolExecutor(1) as pool,
    ):
        directory, routers = Directory(store), {}
        while len(routers) < 3:  # One on each shard.
            record = directory.put(f"bot{len(directory.names())}", RouterSettings())
            routers.setdefault(cluster.owner(f"{{hotroute-{record.id}}}"), record)
        waiting = {record.id: directory.store_of(record) for record in routers.values()}
        acknowledged, stop = {each: [] for each in waiting}, threading.Event()

        def write_all_along():
            for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
                for router_id, own in waiting.items():
                    job = put(**{f"d{number}": "text"})
                    patiently(lambda: Jobs(own).submit(job, EMPTY))  # noqa: B023
                    acknowledged[router_id].append(job.domains[0])
                stop.wait(0.02)

        def writes_go_on():
            counts = [len(each) + 2 for each in acknowledged.values()]
            eventually(
                lambda: writing.done() or min(map(len, acknowledged.values())) > max(counts),
                PATIENCE,
            )

        writing = pool.submit(write_all_along)
        try:
            writes_go_on()
            source = cluster.owner("{hotroute}")
            target = next(server for server in cluster.primaries if server is not source)
            moved = routers[source]

            def refused_whole():
                with pytest.raises(StoreUnreachable):
                    unwaiting.of_router(moved.name, moved.id).put_blobs([b"a"])

            cluster.move(f"{{hotroute-{moved.id}}}", target, halfway=refused_whole)
            writes_go_on()
            target.kill()  # It holds two of the routers.
            promoted = cluster.replicas[cluster.primaries.index(target)]
            eventually(lambda: promoted.replication()["role"] == "master", PATIENCE, 0.05)
            target.start()
            writes_go_on()
        finally:
            stop.set()
        writing.result()
        for router_id, own in waiting.items():
            eventually(lambda: not patiently(own.queue).lanes["ordered"], PATIENCE)  # noqa: B023
            assert list(patiently(lambda: texts_of(own))) == acknowledged[router_id]  # noqa: B023
            assert patiently(own.head).version == len(acknowledged[router_id])
        directory.begin_erasing(moved.name)
        eventually(lambda: not directory.is_erasing(moved.id))
        assert not promoted.command("KEYS", f"*{moved.id}*")

        plain = open_store(target.url.replace(str(target.port), str(promoted.port)), tmp_path)
        with plain, pytest.raises(StoreUnreachable, match=r"redis\+cluster://"):
            plain.head()
