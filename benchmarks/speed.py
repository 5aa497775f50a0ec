"""Speed on a CPU, with the 150 domains of clinc150. Each line is a median, then every round.

python -m benchmarks.speed DATA_DIR --baseline PYTHON --litserve PYTHON [--only peers ...]
"""

import itertools
import json
import os
import random
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np

from benchmarks.data import CACHE, load, parser_of
from benchmarks.load import megabytes, seconds, show, steady, wrk
from benchmarks.serving import body, empty_redis, redis_with, service_on, wait_for_first_stage
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.encoders.loading import Encoders, open_encoder
from hotroute.model.runtime.devices import Runtime
from hotroute.model.state.codec import Codec
from hotroute.service.history.log import History
from hotroute.service.replica.batcher import LiveVersion
from hotroute.service.store import open_store
from tests.model.building import a_query
from tests.redis_server import free_port
from tests.stores import eventually

HERE = Path(__file__).parent
ROUNDS = range(3)
SECONDS = 3
RATE = 100
OURS = {"hotroute": (), "hotroute with early exit": ("--early-exit",)}
# A peer's script and arguments, and the numbers of connections that it is tried at.
PEERS = {
    "baseline": (["baseline.py"], (1, 4, 64)),
    "LitServe, 1 worker": (["batching.py", "1", "0"], (1, 64)),
    "LitServe, 2 workers, 2 ms": (["batching.py", "2", "0.002"], (1, 64)),
}


class Bench:
    def __init__(self, data, redis, pythons):
        self.data, self.redis, self.pythons = data, redis, pythons
        rows = random.Random(0).sample(data.rows, len(data.rows))
        self.texts = [row["utterance"] for row in rows]
        self.bodies = [{"utterance": text} for text in self.texts]

    @contextmanager
    def peer(self, script, *arguments):
        """Its head is trained on three rows a domain, which costs as much to run as any other."""
        rows, port = CACHE / "peer-rows.json", free_port()
        pairs = [(e.utterance, d.name) for d in self.data.domains for e in d.examples[:3]]
        rows.write_text(json.dumps(list(zip(*pairs, strict=True))))
        command = [self.pythons[script], HERE / "peers" / script, str(port), rows, *arguments]
        env = os.environ | {"PYTHONPATH": str(HERE.parent / ".typing")}

        def answers():
            assert process.poll() is None, f"{script} has ended."
            with suppress(httpx.TransportError):
                url = f"http://127.0.0.1:{port}/classify"
                return httpx.post(url, json=self.bodies[0], trust_env=False).is_success
            return time.sleep(0.5)

        process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, process_group=0)
        try:
            eventually(answers, 600)
            yield port, process.pid
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def train_first_stage(self):
        with service_on(self.redis, "--early-exit") as service:
            wait_for_first_stage(service)

    @contextmanager
    def replicas(self):
        """One for each of `OURS`, by name."""
        with ExitStack() as stack:
            yield {
                name: stack.enter_context(service_on(self.redis, "--no-worker", *flags))
                for name, flags in OURS.items()
            }

    def peers(self):
        """A peer runs only while it is measured, since LitServe polls when it is idle."""
        self.train_first_stage()
        with self.replicas() as ours:
            for _ in ROUNDS:
                for name, each in ours.items():
                    yield from self.loaded(name, each.settings["port"], each.process.pid, (1, 64))
                for name, (arguments, connections) in PEERS.items():
                    with self.peer(*arguments) as (port, pid):
                        yield from self.loaded(name, port, pid, connections)

    def loaded(self, name, port, pid, connections):
        wrk(port, self.bodies, 1, 2)
        for count in connections:
            rate, median = wrk(port, self.bodies, count, SECONDS)
            yield f"{name}: requests/s at {count}", rate
            if count == 1:
                yield f"{name}: p50 ms at 1", median
                if "LitServe" not in name:
                    yield f"{name}: MB", megabytes(pid)

    def batches(self):
        encoder, texts = open_encoder(), self.texts[:2000]
        pages = [{"items": self.bodies[start : start + 500]} for start in range(0, 2000, 500)]
        with service_on(self.redis, "--no-worker") as service:

            def send():
                for page in pages:
                    service.http.post("/classify/batch", json=page).raise_for_status()

            for _ in ROUNDS:
                ours, alone = (
                    len(texts) / seconds(send),
                    len(texts) / seconds(encoder.encode, texts),
                )
                yield "/classify/batch, utterances/s", ours
                yield "the encoder alone, utterances/s", alone
                yield "share", ours / alone

    def stages(self):
        """Of utterances that exit early, so that both stages are timed on the same ones."""
        self.train_first_stage()
        with open_store(self.redis.url, CACHE) as store:
            codec = Codec(store.get_blobs, Encoders(Runtime()))
            live = LiveVersion.load(History(store).latest(), codec)

        def ask(text, early_exit=True):
            return answer_all(live.state, [a_query(text)], early_exit=early_exit)[0].answer

        texts = [text for text in self.texts[:800] if ask(text).stage == "fast"]
        encoder, bodies = live.state.model.encoder, [{"utterance": text} for text in texts]
        steps = {
            "tokenising": lambda text: encoder.tokenizer([text]),
            "the encoder, with that": lambda text: encoder.encode([text]),
            "the full stage, with that": lambda text: ask(text, early_exit=False),
            "the first stage": ask,
        }
        with self.replicas() as ours:
            ports = {name: each.settings["port"] for name, each in ours.items()}
            for _ in range(9):
                for label, step in steps.items():
                    yield f"ms for {label}", 1e3 * np.median([seconds(step, t) for t in texts])
                for name, port in ports.items():
                    yield f"ms over HTTP, {name}", wrk(port, bodies, 1, 2)[1]
                yield "ms for an empty route", wrk(port, [None], 1, 1, ["/healthz"])[1]

    def starts(self):
        for _ in ROUNDS:
            with ExitStack() as stack:
                yield "seconds to ready", seconds(stack.enter_context, service_on(self.redis))

    def adds(self):
        """Each add is of a domain that was deleted first, so it is encoded anew."""
        encoder, domains = open_encoder(), map(body, itertools.cycle(self.data.domains))
        with service_on(self.redis) as service:

            def add(domain):
                service.write("DELETE", f"/domains/{domain['name']}")
                return seconds(service.add, **domain, force=True)

            add(next(domains))
            for domain in itertools.islice(domains, 15):
                yield "seconds from POST to served", add(domain)
                yield "seconds to encode its examples", seconds(encoder.encode, domain["examples"])
            port = service.settings["port"]
            for _ in ROUNDS:
                with steady(port, self.bodies, RATE) as idle:
                    time.sleep(2 * SECONDS)
                with steady(port, self.bodies, RATE) as busy:
                    took = [add(domain) for domain in itertools.islice(domains, 17)]
                yield "p99 ms, idle", idle.percentile(99)
                yield "p99 ms during 17 adds", busy.percentile(99)
                yield "seconds an add under load", np.median(took)
                yield "requests during them", len(busy.times)
                yield "that failed, or whose version went back", busy.failed + busy.went_back

    def neighbours(self):
        """Short requests at 50 a second, beside heavy ones at 10."""
        names = [domain.name for domain in self.data.domains] + [f"skill {n}" for n in range(4850)]
        heavy = {
            "short ones": self.bodies,
            "lists of 5,000": [{"utterance": self.texts[0], "enabled_domains": names}],
            "32,768 characters": [{"utterance": " ".join(self.texts)[:32_768]}],
        }
        with service_on(self.redis, "--no-worker") as service:
            port = service.settings["port"]
            for _, (label, bodies) in itertools.product(ROUNDS, heavy.items()):
                with steady(port, bodies, 10), steady(port, self.bodies, 50) as short:
                    time.sleep(SECONDS)
                yield f"p50 ms beside {label}", short.percentile(50)
                yield f"p99 ms beside {label}", short.percentile(99)

    def replacements(self):
        (name, texts), *_ = (domain.values() for domain in map(body, self.data.domains))
        with empty_redis() as redis, service_on(redis) as service:
            service.add_all(list(map(body, self.data.domains[:3])))
            for count in range(1, 1001):
                examples = random.Random(count).sample(texts, 5)
                service.write("PUT", f"/domains/{name}", {"examples": examples, "force": True})
                service.classify(texts[0])
                if count in (100, 500, 1000):
                    yield f"replica's MB after {count}", megabytes(service.process.pid)
                    yield f"worker's MB after {count}", megabytes(*service.children())


def main():
    studies = ["peers", "batches", "stages", "starts", "adds", "neighbours", "replacements"]
    parser = parser_of(__doc__, studies)
    parser.add_argument("--baseline", help="a Python with sentence-transformers and FastAPI")
    parser.add_argument("--litserve", help="one with LitServe, scikit-learn and hotroute")
    options = parser.parse_args()
    pythons = {"baseline.py": options.baseline, "batching.py": options.litserve}
    data = load(options.data, "clinc150")
    for study in options.only:
        found = defaultdict(list)
        with redis_with("clinc150", data.domains) as redis:
            for label, value in getattr(Bench(data, redis, pythons), study)():
                found[label].append(value)
        for label, values in found.items():
            show(f"{study}: {label}", np.median(values), *values)


if __name__ == "__main__":
    main()
