"""A seeded run of faults against two replicas, two workers and Redis, all under constant load."""

import itertools
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import asdict

import httpx
import pytest

from hotroute.model.codec import Codec
from hotroute.model.devices import Runtime
from hotroute.model.encoders.loading import Encoders
from hotroute.service.history.log import History
from hotroute.service.serving.live import LiveVersion
from hotroute.service.store import open_store
from tests.model.building import a_query
from tests.processes import PATIENCE, Service, Worker, demo_domains
from tests.redis_server import RedisServer
from tests.stores import eventually
from tests.utterances import LAUNDRY, PLANTS, RIDES

FAULTS = [
    (target, fault)
    for target in ("worker", "replica", "redis")
    for fault in ("kill", "pause", "stop")
    if (target, fault) != ("redis", "stop")
]
PAUSES = (0.5, 2, 7)  # The longest outlasts a lease.
TOPICS = {"rides": RIDES, "laundry": LAUNDRY, "plants": PLANTS}
ASKED = ("I need a taxi", "is my wash done", "water the roses", "play some jazz")


def run(folder, seed, faults):
    """Raises where a promise is broken. Gives counts of what happened."""
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(folder))
        settings = {"redis_url": redis.url, "no_auto_rebuild": True, "keep_versions": 10**6}
        workers = [stack.enter_context(Worker(**settings)) for _ in range(2)]
        replicas = [stack.enter_context(Service("--no-worker", **settings)) for _ in range(2)]
        version = replicas[0].add_all(demo_domains()[:4])["model_version"]
        replicas[1].classify(ASKED[0], min_version=version)
        trial = _Trial(seed, {"redis": [redis], "worker": workers, "replica": replicas})
        trial.endure(faults)
        return trial.verify(stack.enter_context(open_store(redis.url, folder)))


class _Trial:
    def __init__(self, seed, targets):
        self._seed, self._targets = seed, targets
        self._replicas = targets["replica"]
        self._over = threading.Event()
        self._lives = dict.fromkeys(self._replicas, 0)  # Odd from a kill until it is ready again.
        self._answers = defaultdict(list)
        self._accepted = set()
        self._counts = Counter()

    def endure(self, faults):
        with ThreadPoolExecutor(3) as pool:
            load = [pool.submit(self._write), *(pool.submit(self._ask, r) for r in self._replicas)]
            try:
                self._inflict(faults)
            finally:
                self._over.set()
            for each in load:
                each.result()

    def _inflict(self, faults):
        """Faults overlap, except that a process recovers from one before it gets the next."""
        chance, latest = random.Random(self._seed), {}
        rounds = (kind for _ in itertools.count() for kind in chance.sample(FAULTS, len(FAULTS)))
        with ThreadPoolExecutor(5) as pool:
            for kind, fault in itertools.islice(rounds, faults):
                target = chance.choice(self._targets[kind])
                if target in latest:
                    latest[target].result()
                time.sleep(chance.uniform(0.2, 1.5))
                latest[target] = pool.submit(self._harm, target, fault, chance.choice(PAUSES))
                self._counts[f"{fault} {kind}"] += 1
            for each in latest.values():
                each.result()

    def _harm(self, target, fault, seconds):
        if fault == "pause":
            target.pause()
            time.sleep(seconds)
            target.resume()
            return
        if target in self._lives:
            self._lives[target] += 1
        if fault == "kill":
            target.kill()
        else:
            assert target.stop() == 0, target.output()
        time.sleep(min(seconds, 2))
        target.start()
        if target in self._lives:
            self._lives[target] += 1

    def _ask(self, replica):
        newest = 0
        with httpx.Client(base_url=replica.url, timeout=PATIENCE, trust_env=False) as http:
            for text in itertools.cycle(ASKED):
                if self._over.wait(0.05):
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

    def _write(self):
        """Each write differs from every other, so each that succeeds must make one version."""
        chance = random.Random(self._seed)
        for number in itertools.count():
            if self._over.wait(0.6):
                return
            name, gone = chance.sample(sorted(TOPICS), 2)
            domain = {"name": name, "examples": chance.sample(TOPICS[name], 3)}
            body = {
                "domains": [domain | {"metadata": {"number": number}}],
                "delete": [gone] if chance.random() < 0.3 else [],
                "replace": True,
                "force": True,
            }
            with suppress(httpx.TransportError):
                reply = chance.choice(self._replicas).http.post("/domains/batch", json=body)
                assert reply.status_code in (202, 503), reply.text
                self._counts[f"writes answered {reply.status_code}"] += 1
                if reply.status_code == 202:
                    self._accepted.add(reply.json()["id"])

    def verify(self, store):
        eventually(lambda: not any(store.queue().lanes.values()), PATIENCE)
        history, newest = History(store), store.head().version
        for replica in self._replicas:
            eventually(lambda r=replica: r.classify(ASKED[0])["model_version"] == newest)
        made = Counter(line["change"]["job"] for line in history.versions(newest))
        assert set(made.values()) == {1}, "A job took effect twice."
        for job in (self._replicas[0].get(f"/jobs/{each}") for each in self._accepted):
            self._counts[f"jobs {job['status']}"] += 1
            assert job["status"] == "succeeded" or job["error"]["code"] == "worker_died", job
            assert made[job["id"]] == (job["status"] == "succeeded"), job
        self._verify_answers(store)
        answers = sum(map(len, self._answers.values()))
        return self._counts + Counter({"answers": answers, "versions named": len(self._answers)})

    def _verify_answers(self, store):
        codec = Codec(store.get_blobs, Encoders(Runtime()))
        for version, answers in sorted(self._answers.items()):
            live = LiveVersion.load(History(store).at(version), codec)
            right = {t: asdict(live.answer([a_query(t, top_k=100)])[0].answer) for t in ASKED}
            for text, answer in answers:
                assert answer["domain"] == right[text]["domain"]
                assert _scores(answer) == pytest.approx(_scores(right[text]), abs=1e-5)


def _scores(answer):
    return {candidate["domain"]: candidate["score"] for candidate in answer["candidates"]}
