"""What grows with the number of domains, and with one domain's examples.

python -m benchmarks.scale DATA_DIR [--only domains examples] [--figures docs/figures]
"""

import itertools
import json
import random
import string
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.data import CACHE, load, parser_of
from benchmarks.load import megabytes, seconds, show, wrk
from benchmarks.serving import body, redis_with, service_on
from hotroute.model.encoders.loading import Encoders
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.runtime.devices import Runtime
from hotroute.service.replica.follower import Follower
from hotroute.service.store import open_store
from tests.model.building import a_domain, an_example

SIZES = (100, 1_000, 10_000)


def extended(domains, count):
    """The real domains, then copies of them whose every example holds a made-up word."""
    chance, found = random.Random(0), domains[:count]
    for domain in itertools.islice(itertools.cycle(domains), count - len(found)):
        word = "".join(chance.choices(string.ascii_lowercase, k=7))
        examples = tuple(an_example(f"{e.utterance} {word}") for e in domain.examples)
        found.append(a_domain(f"{domain.name} {word}", examples))
    return found


def measure(redis, bodies, added):
    """`added` are new domains. Each is deleted again before the next, and the last one stays."""
    with ExitStack() as stack:
        client = stack.enter_context(redis.client())
        store = stack.enter_context(open_store(redis.url, CACHE))
        follower = Follower(store, Encoders(Runtime()), REFUSAL_RATE)
        service = stack.enter_context(service_on(redis))
        service.add("warm", ["the worker has loaded the model once this is done"], force=True)

        def traffic(direction, call, *arguments, **keywords):
            before = client.info("stats")[f"total_net_{direction}_bytes"]
            took = seconds(call, *arguments, **keywords)
            return took, (client.info("stats")[f"total_net_{direction}_bytes"] - before) / 1e3

        rounds, name = [], "warm"
        for domain in added:
            service.write("DELETE", f"/domains/{name}")
            follower.catch_up()
            add, written = traffic("input", service.add, **body(domain), force=True)
            swap, read = traffic("output", follower.catch_up)
            rounds.append((add, swap * 1e3, written, read))
            name = domain.name
        labels = ("add, s", "swap, ms", "add writes, kB", "follower reads, kB")
        yield from zip(labels, np.median(rounds, 0), strict=True)
        yield "worker, MB", megabytes(*service.children())
        yield "store, MB", client.info("memory")["used_memory"] / 1e6
    time.sleep(1)
    with ExitStack() as stack:
        replica = service_on(redis, "--no-worker")
        yield "start-up, s", seconds(stack.enter_context, replica)
        port = replica.settings["port"]
        yield "classify p50, ms", np.median([wrk(port, bodies, 1, 2)[1] for _ in range(3)])
        yield "scrape, ms", 1e3 * np.median([seconds(replica.http.get, "/metrics") for _ in "123"])
        yield "replica, MB", megabytes(replica.process.pid)


def draw(study, found, folder):
    figure = Figure((12, 4.8), layout="constrained")
    for panel, (label, values) in zip(figure.subplots(2, 5).flat, found.items(), strict=True):
        panel.plot(SIZES, values, "o-", color="#0072b2")
        panel.set(title=label, xscale="log", ylim=(0, 1.15 * max(values)))
        panel.set_xticks(SIZES, [f"{size:,}" for size in SIZES])
        panel.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("domains" if study == "domains" else "examples in the added domain")
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / f"scale-{study}.png", dpi=80)


def main():
    parser = parser_of(__doc__, ["domains", "examples"])
    parser.add_argument("--figures", type=Path)
    options = parser.parse_args()
    skills, clinc = (load(options.data, name) for name in ("alexa_skills", "clinc150"))
    bodies = [{"utterance": row["utterance"]} for row in skills.rows]
    pool = [example for domain in clinc.domains for example in domain.examples]
    for study in options.only:
        runs = []
        for size in SIZES:
            count, added = size, clinc.domains[:5]
            if study == "examples":
                count, added = SIZES[0], [a_domain("large", tuple(pool[:size]))]
            with redis_with(f"skills-{count}", extended(skills.domains, count)) as redis:
                runs.append(dict(measure(redis, bodies, added)))
        found = {label: [run[label] for run in runs] for label in runs[0]}
        print(f"At {json.dumps(SIZES)} {study}")
        for label, values in found.items():
            show(label, *values)
        if options.figures:
            draw(study, found, options.figures)


if __name__ == "__main__":
    main()
