"""Many routers beside one: `python -m benchmarks.routers DATA`.

Each router has 50 of clinc150's domains with 20 examples each. A few are trained, each on its own
draw, and the rest are copies of those. A replica loads every copy apart, as it would any router.
"""

import random
import statistics
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.data import load, parser_of
from benchmarks.load import megabytes, seconds, show, wrk
from benchmarks.serving import empty_redis, service_on
from hotroute.service.history.log import History, prepare_commit
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import RouterSettings
from hotroute.service.store import open_store
from hotroute.service.store.base import Transaction
from tests.redis_server import RedisServer
from tests.routers import RouterOn, new_router

ROUTERS, STORED, TRAINED, DOMAINS, EXAMPLES = 200, 5_000, 4, 50, 20
IN_THE_MIX, WITH_A_MODEL = 500, 600
ROUNDS = 3
COPIES = 24


def body(domain, name=None):
    examples = [example.utterance for example in domain.examples[:EXAMPLES]]
    return {"name": name or domain.name, "examples": examples}


class Bench:
    def __init__(self, data, redis, store):
        self.data, self.redis, self.directory = data, redis, Directory(store)
        self.bodies = [{"utterance": row["utterance"]} for row in data.rows[::3]]
        self.count = TRAINED
        with service_on(redis) as service:
            for number in range(TRAINED):
                drawn = random.Random(number).sample(data.domains, DOMAINS)
                new_router(service, f"r{number}").add_all(list(map(body, drawn)))
        self.copy_up_to(ROUTERS)

    def copy_up_to(self, count, parts=None):
        """With `parts`, only those of each domain, which saves memory."""
        for first in range(TRAINED):
            source = self.directory.store_of(self.directory.get(f"r{first}"))
            content = History(source).latest().content
            entries = [content.base, *content.domains.values()]
            wanted = {h for each in entries for part, h in each.items() if part in (parts or each)}
            blobs = source.get_blobs(wanted | {content.base["encoder"]})
            for number in range(self.count + first, count, TRAINED):
                store = self.directory.store_of(self.directory.put(f"r{number}", RouterSettings()))
                pending = prepare_commit(History(store).latest(), content, {"kind": "copy"})
                store.put_blobs([*blobs, *pending.blobs])
                store.apply(Transaction(entries=[pending.entry]))
        self.count = count

    def replica(self, **settings):
        return service_on(self.redis, "--no-worker", **settings)

    def visit(self, service, numbers):
        """The time of one request to each."""
        routers = [RouterOn(service, f"r{number}") for number in numbers]
        return [seconds(router.classify, "set a timer for ten minutes") for router in routers]

    def serving(self):
        stored = self.redis.command("INFO", "memory")["used_memory"]
        show("MB of Redis for each router", stored / ROUTERS / 1e6)
        self.copy_up_to(IN_THE_MIX, parts=("served",))
        with self.replica() as one, self.replica() as many:
            for service in (one, many):
                self.visit(service, [0] * 50)
            before = megabytes(many.process.pid)
            cold = statistics.median(self.visit(many, range(1, IN_THE_MIX)))
            warm = statistics.median(self.visit(many, range(1, IN_THE_MIX)))
            show("first request and a warm one, ms; ratio", cold * 1e3, warm * 1e3, cold / warm)
            assert many.metric("hotroute_routers_loaded") == IN_THE_MIX
            estimate = many.metric("hotroute_router_memory_bytes") / 1e6
            show(
                "MB that the routers added; the estimate",
                megabytes(many.process.pid) - before,
                estimate,
            )
            paths = [f"/routers/r{number}/classify" for number in range(IN_THE_MIX)]
            for label, connections, place in (("p50, ms", 1, 1), ("requests a second", 64, 0)):
                rounds = [
                    [
                        wrk(service.settings["port"], self.bodies, connections, 3, own)[place]
                        for service, own in ((one, paths[:1]), (many, paths))
                    ]
                    for _ in range(ROUNDS)
                ]
                alone, mixed = map(statistics.median, zip(*rounds, strict=True))
                show(f"{label}: one router, all; ratio", alone, mixed, mixed / alone)
            show(
                "MB of the replica: one router, all",
                *(megabytes(s.process.pid) for s in (one, many)),
            )

    def turns(self):
        with service_on(self.redis) as service:
            quiet, flood = RouterOn(service, "r4"), RouterOn(service, "r5")
            taken = {domain["name"] for domain in quiet.get("/domains")["domains"]}
            new = [body(domain) for domain in self.data.domains if domain.name not in taken]

            def adds(some):
                return statistics.median(seconds(quiet.add, **d, force=True) for d in some)

            idle = adds(new[:11])
            for number in range(500):
                sent = body(self.data.domains[number % 150], f"flood{number}") | {"force": True}
                flood.http.post("/domains", json=sent).raise_for_status()
            busy = adds(new[11:22])
            waiting = service.get("/routers/r5")["queued_jobs"]
            show(
                "an add, s: idle, beside 500; ratio; still queued", idle, busy, busy / idle, waiting
            )
            service.write("DELETE", "/routers/r5")
            service.write("POST", "/routers/r1/copy", {"to": "r5"})

    def stored(self):
        with self.replica() as service:
            self.visit(service, range(ROUTERS))
            budget = int(service.metric("hotroute_router_memory_bytes"))
        few = self._idle(budget)
        self.copy_up_to(WITH_A_MODEL, parts=("served",))
        for number in range(WITH_A_MODEL, STORED):  # Their models would take 48 GB.
            self.directory.put(f"r{number}", RouterSettings())
        many = self._idle(budget)
        labels = ("start-up, s", "idle CPU, ms a second", "idle Redis commands a second")
        for label, *values in zip((*labels, "MB that the routers added"), few, many, strict=True):
            show(f"{label}: {ROUTERS}, {STORED} stored; ratio", *values, values[1] / values[0])
        show("the budget, MB", budget / 1e6)

    def _idle(self, budget):
        """The replica has used every router that has a model, and the worker has settled."""
        service = service_on(self.redis, router_memory_bytes=budget)
        starts = []
        with ExitStack() as stack:
            stack.push(service)
            for _ in range(3):
                starts.append(seconds(service.start))
                service.stop()
            service.start()
            self.visit(service, [0] * 50)
            before = megabytes(service.process.pid)
            self.visit(service, range(self.count))
            time.sleep(1)
            added = megabytes(service.process.pid) - before
            catalog = self.directory.catalog
            for name, mark in catalog.since("work", 0).names.items():  # As upkeep does in a minute.
                catalog.move("work", name, mark, None)
            time.sleep(22)  # The replica reports its routers' use, and reads their series.
            with self._spent([service.process.pid, *service.children()]) as spent:
                time.sleep(20)
        return statistics.median(starts), spent[0] / 20, spent[1] / 20, added

    @contextmanager
    def _spent(self, pids):
        def now():
            stats = (
                Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids
            )
            ticks = sum(int(fields[11]) + int(fields[12]) for fields in stats)
            return 10 * ticks, self.redis.command("INFO", "stats")["total_commands_processed"]

        spent, before = [], now()
        yield spent
        spent += [after - start for start, after in zip(before, now(), strict=True)]


def erasing(data):
    """The worker's memory, as one router is copied and the copies are erased."""
    with empty_redis() as redis, service_on(redis) as service:
        new_router(service, "source").add_all(list(map(body, data.domains[:DOMAINS])))
        (worker,) = service.children()

        def settled():
            time.sleep(5)
            return megabytes(worker)

        sizes = [settled()]
        for _ in range(2):
            for number in range(COPIES):
                service.write("POST", "/routers/source/copy", {"to": f"copy{number}"})
            sizes.append(settled())
            for number in range(COPIES):
                service.write("DELETE", f"/routers/copy{number}")
            sizes.append(settled())
        show(f"MB of the worker: at first; {COPIES} copies, erased; again", *sizes)


def main():
    options = parser_of(__doc__, ("serving", "turns", "stored", "erasing")).parse_args()
    data = load(options.data, "clinc150")
    if "erasing" in options.only:
        erasing(data)
    if not (studies := [study for study in options.only if study != "erasing"]):
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        RedisServer(folder, "--appendfsync", "no") as redis,
        open_store(redis.url, Path(folder)) as store,
    ):
        bench = Bench(data, redis, store)
        for study in studies:
            getattr(bench, study)()


if __name__ == "__main__":
    main()
