"""A seeded run of faults against replicas, workers, Redis servers and Sentinels, under load.

There are two replicas, two workers, a Redis primary with two copies, and three Sentinels. A write
waits for one copy.
"""

import itertools
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import asdict

import httpx
import pytest
import redis

from hotroute.model.answer.pipeline import answer_all
from hotroute.model.encoders.loading import Encoders
from hotroute.model.runtime.devices import Runtime
from hotroute.model.state.codec import Codec
from hotroute.service.history.log import History
from hotroute.service.replica.batcher import LiveVersion
from hotroute.service.store import open_store
from tests.model.building import a_query
from tests.processes import PATIENCE, Service, Worker, demo_domains
from tests.redis_group import RedisGroup, replicate
from tests.stores import eventually
from tests.utterances import LAUNDRY, PLANTS, RIDES

# Of every 2,000 faults. Starting a worker takes seconds of CPU, so most are pauses.
MIX = {
    ("kill", "worker"): 4,
    ("stop", "worker"): 1,
    ("pause", "worker"): 700,
    ("kill", "replica"): 8,
    ("stop", "replica"): 2,
    ("pause", "replica"): 900,
    ("kill", "Redis primary"): 10,
    ("pause", "Redis primary"): 20,
    ("kill", "Redis copy"): 6,
    ("pause", "Redis copy"): 14,
    ("kill", "Sentinel"): 120,
    ("pause", "Sentinel"): 160,
    ("kill", "failover"): 19,
    ("pause", "failover"): 17,
    ("command", "failover"): 19,
}
SECONDS_A_FAULT = 0.3
SHORT_PAUSES = (0.05, 0.1, 0.2, 0.5)  # Redis is not failed over, and a Sentinel trusts its clock.
PAUSES = (*SHORT_PAUSES * 10, 1, 1, 1, 2, 2, 7)  # The longest outlasts a lease.
DOWN_AFTER = 2
TOPICS = {"rides": RIDES, "laundry": LAUNDRY, "plants": PLANTS}
ASKED = ("I need a taxi", "is my wash done", "water the roses", "play some jazz")


def mixed(count):
    """That many faults, in the shares of `MIX`."""
    spread = sorted(((n + 0.5) / total, kind) for kind, total in MIX.items() for n in range(total))
    return [kind for _, kind in itertools.islice(itertools.cycle(spread), count)]


def run(folder, seed, faults):
    """Raises where a promise is broken.

    Gives counts of what happened, and the seconds from each promotion to an acknowledged write.
    """
    with ExitStack() as stack:
        group = stack.enter_context(RedisGroup(folder, 2, 3, DOWN_AFTER))
        settings = {"redis_url": group.url}
        settings |= {"no_auto_rebuild": True, "keep_versions": 10**6}
        workers = [stack.enter_context(Worker(**settings)) for _ in range(2)]
        replicas = [stack.enter_context(Service("--no-worker", **settings)) for _ in range(2)]
        version = replicas[0].add_all(demo_domains()[:4])["model_version"]
        replicas[1].classify(ASKED[0], min_version=version)
        trial = _Trial(seed, group, workers, replicas)
        trial.endure(faults)
        store = stack.enter_context(open_store(group.settle().url, folder))
        return trial.verify(store), trial.seconds_to_resume()


class _Trial:
    def __init__(self, seed, group, workers, replicas):
        self._seed, self._group, self._replicas = seed, group, replicas
        self._targets = {"worker": workers, "replica": replicas, "Sentinel": group.sentinels[:1]}
        self._over, self._broken = threading.Event(), threading.Event()
        self._one_down = {"replica": threading.Lock(), "worker": threading.Lock()}
        self._election, self._failing_over = threading.Lock(), False
        self._lives = Counter()  # Odd from a kill until it is ready again.
        self._answers = defaultdict(list)
        self._accepted = {}  # A job's id, and the version that it was reported to have made.
        self._acknowledged = [(0, 0)]  # When each was sent and answered.
        self._promotions = []
        self._events = []

    def endure(self, faults):
        """Faults overlap. Each process, the Redis servers and the Sentinels get one at a time."""
        chance, timelines = random.Random(self._seed), defaultdict(list)
        for place, (fault, kind) in enumerate(chance.sample(faults, len(faults))):
            target = chance.choice(self._targets.get(kind, [None]))
            timelines[target].append((place * SECONDS_A_FAULT, fault, kind, chance.random()))
        with ThreadPoolExecutor(2 * len(self._replicas) + len(timelines)) as pool:
            loads = itertools.product((self._ask, self._write), self._replicas)
            load = [pool.submit(self._guarded, *each) for each in loads]
            harm = [pool.submit(self._guarded, self._inflict, *each) for each in timelines.items()]
            try:
                for each in harm:
                    each.result()
            finally:
                self._over.set()
            for each in load:
                each.result()

    def _guarded(self, work, *arguments):
        try:
            work(*arguments)
        except BaseException:
            self._broken.set()
            raise

    def _inflict(self, target, timeline):
        started = time.monotonic()
        for due, fault, kind, seed in timeline:
            if self._broken.wait(max(0.1, started + due - time.monotonic())):
                return
            chance = random.Random(seed)
            if kind == "failover":
                self._fail_over(fault)
            elif kind == "Sentinel":
                with self._election:
                    _harm(chance.choice(self._group.sentinels), fault, chance.choice(SHORT_PAUSES))
            elif target is None:
                primary = self._group.settle()
                copies = [server for server in self._group.servers if server is not primary]
                server = primary if kind == "Redis primary" else chance.choice(copies)
                _harm(server, fault, chance.choice(SHORT_PAUSES))
            else:
                self._harm_process(target, kind, fault, chance.choice(PAUSES))
            self._events.append(f"{kind}: {fault}")

    def _harm_process(self, process, kind, fault, seconds):
        """One of each kind is up, but for pauses, so that work goes on under every fault."""
        life = 0 if fault == "pause" else 1
        long = life or (seconds > 1 and kind == "replica")
        with self._one_down[kind] if long else nullcontext():
            self._lives[process] += life
            _harm(process, fault, seconds)
            self._lives[process] += life
        time.sleep(min(seconds, 1))

    def _fail_over(self, fault):
        """The old primary comes back at once, and still acts as one until writes have resumed."""
        self._group.settle()
        with self._election:
            old = self._group.settle()
            others = [server for server in self._group.servers if server is not old]
            self._failing_over = True
            {"kill": old.kill, "pause": old.pause, "command": self._group.ask_for_failover}[fault]()
            eventually(lambda: any(map(_is_primary, others)), PATIENCE, every=0.05)
            self._promotions.append(promoted := time.monotonic())
            {"kill": old.start, "pause": old.resume, "command": lambda: None}[fault]()
            eventually(lambda: self._acknowledged[-1][0] > promoted, PATIENCE, every=0.05)
            self._failing_over = False
            new = eventually(self._group.primary, PATIENCE, every=0.1)
        if new is old:  # It came back before the Sentinels had announced the other.
            self._events.append("failovers called off")
        else:
            replicate(old, new)  # The Sentinels would do this 8 s later.

    def _ask(self, replica):
        newest = 0
        with httpx.Client(base_url=replica.url, timeout=PATIENCE, trust_env=False) as http:
            for text in itertools.cycle(ASKED):
                if self._over.wait(0.2):
                    return
                life = self._lives[replica]
                if life % 2:
                    continue
                try:
                    reply = http.post("/classify", json={"utterance": text, "top_k": 100})
                    answer = reply.raise_for_status().json()
                except httpx.HTTPError:
                    if self._lives[replica] == life:
                        raise
                    continue
                assert answer["model_version"] >= newest, "A replica's version went back."
                newest = answer["model_version"]
                self._answers[newest].append((text, answer))

    def _write(self, replica):
        """Each write differs from every other, so each that succeeds must make one version.

        It is repeated until it is acknowledged. Each writer has domains of its own.
        """
        writer = self._replicas.index(replica)
        chance, unfinished = random.Random(f"{self._seed} {writer}"), []
        for number in itertools.count():
            for _ in range(10):  # Most writes come when they are most at risk.
                if self._over.wait(0.4):
                    return
                if self._failing_over:
                    break
            topic, gone = chance.sample(sorted(TOPICS), 2)
            domain = {"name": f"{topic} {writer}", "examples": chance.sample(TOPICS[topic], 3)}
            body = {
                "domains": [domain | {"metadata": {"number": number}}],
                "delete": [f"{gone} {writer}"] if chance.random() < 0.3 else [],
                "replace": True,
                "force": True,
            }
            job = eventually(lambda body=body: self._send(replica, body), PATIENCE, every=0.25)
            self._accepted[job["id"]] = job["model_version"]
            unfinished.append(job["id"])
            while unfinished and self._has_ended(replica, unfinished[0]):
                del unfinished[0]

    def _send(self, replica, body):
        sent = time.monotonic()
        with suppress(httpx.TransportError):
            reply = replica.http.post("/domains/batch", json=body)
            self._events.append(f"writes answered {reply.status_code}")
            if _is_answered(reply, 202):
                self._acknowledged.append((sent, time.monotonic()))
                return reply.json()
        return None

    def _has_ended(self, replica, job_id):
        with suppress(httpx.TransportError):
            if _is_answered(reply := replica.http.get(f"/jobs/{job_id}"), 200):
                self._accepted[job_id] = reply.json()["model_version"]
                return reply.json()["status"] not in ("queued", "running")
        return None

    def seconds_to_resume(self):
        return [
            min(answered for sent, answered in self._acknowledged if sent > promoted) - promoted
            for promoted in self._promotions
        ]

    def verify(self, store):
        eventually(lambda: not any(store.queue().lanes.values()), 3 * PATIENCE, every=0.1)
        history, newest, counts = History(store), store.head().version, Counter(self._events)
        for replica in self._replicas:
            eventually(lambda r=replica: r.classify(ASKED[0])["model_version"] == newest)
            assert "has lost version" not in replica.output(), "A served version was lost."
        made = Counter(line["change"]["job"] for line in history.versions(newest - 1))
        assert set(made.values()) == {1}, "A job took effect twice."
        assert made.keys() <= self._accepted.keys(), "A repeated write took effect twice."
        for job_id, reported in self._accepted.items():
            job = self._replicas[0].get(f"/jobs/{job_id}")
            counts[f"jobs {job['status']}"] += 1
            assert job["status"] == "succeeded" or job["error"]["code"] == "worker_died", job
            assert made[job_id] == (job["status"] == "succeeded"), job
            assert reported in (None, job["model_version"]), job
        verify_answers(store, self._answers)
        answers = sum(map(len, self._answers.values()))
        return counts + Counter({"answers": answers, "versions named": len(self._answers)})


def verify_answers(store, by_version):
    codec = Codec(store.get_blobs, Encoders(Runtime()))
    for version, answers in sorted(by_version.items()):
        live = LiveVersion.load(History(store).at(version), codec)
        right = {
            t: asdict(answer_all(live.state, [a_query(t, top_k=100)])[0].answer) for t in ASKED
        }
        for text, answer in answers:
            assert answer["domain"] == right[text]["domain"], (answer, right[text])
            assert _scores(answer) == pytest.approx(_scores(right[text]), abs=1e-5), answer


def _harm(target, fault, seconds):
    if fault == "pause":
        target.pause()
        time.sleep(seconds)
        target.resume()
        return
    if fault == "kill":
        target.kill()
    else:
        assert target.stop() == 0, target.output()
    time.sleep(min(seconds, 2))
    target.start()


def _is_primary(server):
    with suppress(redis.RedisError):
        return server.replication()["role"] == "master"


def _is_answered(reply, status):
    """The only refusals allowed are those of an outage and of a replica that is starting."""
    if reply.status_code != status:
        assert reply.json()["error"]["code"] in ("store_unreachable", "not_ready"), reply.text
    return reply.status_code == status


def _scores(answer):
    return {candidate["domain"]: candidate["score"] for candidate in answer["candidates"]}
