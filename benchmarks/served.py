"""The incremental protocol through HTTP, on Redis.

python -m benchmarks.served DATA_DIR [--only clinc150 ...] [--fp32]
"""

import random

import numpy as np

from benchmarks.data import SETS, load, parser_of
from benchmarks.load import show
from benchmarks.serving import batch_of, body, empty_redis, finish, service_on

SPLIT_DOMAINS = 5


def candidates(service, rows, *fields):
    items = [{name: row[name] for name in ("utterance", *fields)} for row in rows]
    pages = (items[start : start + 1000] for start in range(0, len(items), 1000))
    replies = (service.http.post("/classify/batch", json={"items": page}) for page in pages)
    return [answer["candidates"][0] for reply in replies for answer in reply.json()["results"]]


def field(name, candidates):
    return np.array([candidate[name] for candidate in candidates])


def grow(service, data):
    initial = batch_of(data.domains[: data.initial])
    finish(service, service.http.post("/domains/batch", json=initial))
    for domain in data.domains[data.initial :]:
        service.add(**body(domain))  # Without force: an add that the gate holds ends the run.


def halves_gauge(service, data, together):
    """The mean gauge of domains that were made by splitting one at random."""
    chance, found = random.Random(0), []
    for domain in map(body, data.domains[:SPLIT_DOMAINS]):
        name, texts = domain["name"], chance.sample(domain["examples"], len(domain["examples"]))
        halves = [{"name": name, "examples": texts[::2]}, {"name": "twin", "examples": texts[1::2]}]
        for step in [halves] if together else [halves[:1], halves[1:]]:
            service.add_all(step, replace=True, force=True)
        gauge = service.metric("hotroute_domain_accuracy")
        found += [gauge[name], gauge["twin"]]
        service.add_all([domain], replace=True, force=True, delete=["twin"])
    return 100 * np.mean(found)


def measure(data, exact):
    truth = np.array([row["domain"] for row in data.rows])
    with empty_redis() as redis, service_on(redis) as service:
        grow(service, data)
        batched = candidates(service, data.rows)
        answers = field("domain", batched)
        yield "accuracy", 100 * np.mean(answers == truth)
        listed = field("domain", candidates(service, data.rows, "enabled_domains"))
        yield "with the list", 100 * np.mean(listed == truth)
        yield "mean gauge", 100 * np.mean([*service.metric("hotroute_domain_accuracy").values()])
        alone = [service.classify(r["utterance"])["candidates"][0] for r in data.rows[::10]]
        yield "same alone as batched", 100 * np.mean(field("domain", alone) == answers[::10])
        moved = field("score", alone) - field("score", batched[::10])
        yield "the most that batching moves a score", np.abs(moved).max()
        yield "gauge of halves, in a batch", halves_gauge(service, data, together=True)
        yield "gauge of halves, one by one", halves_gauge(service, data, together=False)
    if exact:
        with empty_redis() as redis, service_on(redis, precision="fp32") as service:
            grow(service, data)
            theirs = field("domain", candidates(service, data.rows))
        yield "accuracy, trained and served in fp32", 100 * np.mean(theirs == truth)
        yield "same first candidate as fp32", 100 * np.mean(theirs == answers)


def main():
    parser = parser_of(__doc__, SETS)
    parser.add_argument("--fp32", action="store_true", help="compares with --precision fp32")
    options = parser.parse_args()
    for name in options.only:
        for label, value in measure(load(options.data, name), options.fp32):
            show(f"{name}: {label}", value)


if __name__ == "__main__":
    main()
