"""What the review loop gives, and what the traffic log costs.

python -m benchmarks.review DATA_DIR [--only STUDY...] [--split dev] [--figures docs/figures]

`labels`, `groups` and `interval` measure accuracy, by the functions that the worker calls.
`log`, `outage` and `large` go through HTTP. `log` and `large` take times, so need an idle machine.
"""

import random
import statistics
import tempfile
import time
from collections import Counter
from itertools import islice, product
from pathlib import Path

import numpy as np

from benchmarks import load as loads
from benchmarks.data import Remembering, load, parser_of, read_rows
from benchmarks.load import show
from benchmarks.serving import body, redis_with, service_on
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.apply import apply_fully
from hotroute.model.changes.feedback import verdicts
from hotroute.model.changes.kinds import Correct, Correction, Fit, Policy
from hotroute.model.encoders.loading import Encoders, open_encoder
from hotroute.model.evaluation.traffic import measure_traffic
from hotroute.model.review.review import review
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.runtime.devices import Runtime
from hotroute.model.schema.domain import Domain
from hotroute.model.schema.query import Feedback, Query
from hotroute.model.state.state import State
from hotroute.model.text.keys import text_key
from hotroute.service.client import Client
from hotroute.service.settings import Settings
from hotroute.service.store import open_store
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic.accuracy import live_accuracy
from hotroute.service.traffic.labelling import Labelling
from hotroute.service.traffic.recorder import Answered, Recorder
from hotroute.service.traffic.schema import DAY
from hotroute.service.traffic.traffic_log import TrafficLog
from hotroute.service.worker.review import review_log

BOTS = ("sofmattress", "curekart")
STUDIES = ("labels", "groups", "interval", "log", "outage", "large")
POLICY = Policy()
ROUND = 25


class RememberingEncoders(Encoders):
    def __init__(self):
        super().__init__(Runtime())
        self.encoder = Remembering(open_encoder())

    def open(self, spec):
        return self.encoder


def fitted(domains, encoders):
    plain = [Domain(**body(domain)) for domain in domains]
    return apply_fully(State(), Fit(POLICY, plain), encoders)[0]


def queries_of(rows):
    return [Query(utterance=row["utterance"]) for row in rows]


def figures(state, rows):
    answers = [result.answer for result in answer_all(state, queries_of(rows))]
    found = measure_traffic(answers, [row["domain"] for row in rows])
    return 100 * found.all_right, 100 * found.answered_and_right


def from_the_queue(state, traffic, order, _):
    found, _ = review(state, queries_of(traffic), REFUSAL_RATE, order)
    return [(item.utterance, item.reason == "sample") for item in found.items[:ROUND]]


def at_random(state, traffic, order, done):
    texts = {text_key(traffic[i]["utterance"]): traffic[i]["utterance"] for i in order}
    return [(text, True) for key, text in texts.items() if key not in done][:ROUND]


def curve(state, traffic, test, choose, seed, rounds, encoders):
    """The figures before any label, and after each round. Every label is learnt."""
    truth = {text_key(row["utterance"]): row["domain"] for row in traffic}
    order = random.Random(seed).sample(range(len(traffic)), len(traffic))
    points, done = [figures(state, test)], set()
    for _ in range(rounds):
        items = [
            Correction(utterance=text, domain=truth[text_key(text)], learn=True, sample=sample)
            for text, sample in choose(state, traffic, order, done)
        ]
        done |= {text_key(item.utterance) for item in items}
        state, _ = apply_fully(state, Correct(policy=POLICY, items=items), encoders)
        points.append(figures(state, test))
    return points


def bot(options, name, encoders):
    data = load(options.data, name)
    traffic, test = (read_rows(options.data / name / f"{n}.jsonl") for n in ("traffic", "test"))
    encoders.encoder.learn(data.texts() + [row["utterance"] for row in traffic + test])
    return fitted(data.domains, encoders), traffic, test


def halves(traffic, seed):
    """For choosing settings: two thirds of the traffic to label, and the rest to measure on."""
    rows = random.Random(seed).sample(traffic, len(traffic))
    return rows[len(rows) // 3 :], rows[: len(rows) // 3]


def labels(options):
    encoders, ways = RememberingEncoders(), {"review": from_the_queue, "random": at_random}
    curves = {}
    for name in BOTS:
        state, traffic, test = bot(options, name, encoders)
        for way, choose in ways.items():
            runs = []
            for seed in range(options.draws):
                rows = halves(traffic, seed) if options.split == "dev" else (traffic, test)
                runs.append(curve(state, *rows, choose, seed, options.rounds, encoders))
            curves[name, way] = np.mean(runs, 0)
    curves |= {("mean", way): np.mean([curves[n, way] for n in BOTS], 0) for way in ways}
    show("labels", *range(0, ROUND * options.rounds + 1, ROUND))
    for (name, way), points in curves.items():
        show(f"{name}, {way}: all rows right", *points[:, 0])
        show(f"{name}, {way}: in scope, answered right", *points[:, 1])
    if options.figures:
        plot({way: curves["mean", way] for way in ways}).savefig(
            options.figures / "review.png", dpi=90
        )


def plot(curves):
    from matplotlib.figure import Figure

    figure = Figure((9.5, 3.4), layout="constrained")
    for i, axis in enumerate(figure.subplots(1, 2)):
        for way, points in curves.items():
            axis.plot(ROUND * np.arange(len(points)), points[:, i], "o-", label=way)
        axis.set(xlabel="labels", title=("All rows right", "In scope, answered right")[i])
    axis.legend(frameon=False)
    return figure


def groups(options):
    encoders = RememberingEncoders()
    for name in ("banking77", "clinc150"):
        data, counts = load(options.data, name, options.split), []
        encoders.encoder.learn(data.texts())
        rows = data.rows + data.out_of_scope
        truth = {row["utterance"]: row["domain"] for row in rows}
        for seed in range(options.draws):
            domains = random.Random(seed).sample(data.domains, len(data.domains))
            taught, untaught = (domains if seed else data.domains)[:-10], set(truth.values())
            untaught -= {None, *(domain.name for domain in taught)}
            found, _ = review(fitted(taught, encoders), queries_of(rows), REFUSAL_RATE)
            held = set()
            for group in found.groups[:20]:
                ((most, count),) = Counter(map(truth.get, group.utterances)).most_common(1)
                held |= {most} if count >= 0.7 * len(group.utterances) else set()
            counts.append(len(held & untaught))
        show(f"{name}: untaught domains in the first 20 groups, of 10", *counts)


def estimate(state, rows, answers):
    """The live accuracy after 100 labels from the queue of a new log, with the model unchanged."""
    truth = {text_key(row["utterance"]): row["domain"] for row in rows}
    with tempfile.TemporaryDirectory() as folder, open_store(None, Path(folder)) as store:
        traffic = TrafficLog(store)
        recorder = Recorder(traffic, Settings(traffic_days=1, no_traffic_masking=True))
        recorder.upload(
            [Answered.of(*each, 1) for each in zip(queries_of(rows), answers, strict=True)]
        )
        for _ in range(2):
            stored = review_log(traffic, state, 1, REFUSAL_RATE, lambda _: None)
            traffic.reviews.append([stored], Bounds(DAY, 0), 0)
            labelling = Labelling(recorder, state, 1)
            texts = [item.utterance for item in labelling.remaining().items[:50]]
            items = [Feedback(utterance=text, domain=truth[text_key(text)]) for text in texts]
            results = answer_all(state, [item.query() for item in items])
            labels = [Correction.of(item, learn=False, sample=False) for item in items]
            labelling.record(items, verdicts(state, items, results), labels, sample=False)
        return live_accuracy(traffic.samples, time.time(), 1, state.domains)


def interval(options):
    """Each draw is a new log of 300 messages. With repeats, the nth text has a weight of 1/n."""
    encoders = RememberingEncoders()
    for name in BOTS:
        state, traffic, test = bot(options, name, encoders)
        rows = traffic if options.split == "dev" else test
        rows = list({text_key(row["utterance"]): row for row in rows}.values())
        answers = [result.answer for result in answer_all(state, queries_of(rows))]
        right = [a.domain == row["domain"] for a, row in zip(answers, rows, strict=True)]
        for kind, power in (("even", 0), ("with repeats", 1)):
            weights, rng = 1 / np.arange(1, len(rows) + 1) ** power, random.Random(0)
            true, found = np.average(right, weights=weights), []
            for _ in range(20 * options.draws):
                drawn = rng.choices(range(len(rows)), weights, k=300)
                found.append(estimate(state, [rows[i] for i in drawn], [answers[i] for i in drawn]))
            held = np.mean([low <= true <= high for low, high in (f["interval"] for f in found)])
            means = (np.mean([each[key] for each in found]) for key in ("accuracy", "samples"))
            show(f"{name}, {kind}: true, estimate, samples, share held", true, *means, held)


def clinc(options):
    data = load(options.data, "clinc150")
    bodies = [{"utterance": row["utterance"]} for row in data.rows]
    return data, bodies, redis_with("clinc150", data.domains)


def log(options):
    _, bodies, opened = clinc(options)
    with (
        opened as redis,
        service_on(redis, "--no-worker") as off,
        service_on(redis, "--no-worker", traffic_days=1) as on,
    ):
        rates = {off: [], on: []}
        for _, service in product(range(options.draws), rates):
            rates[service].append(
                loads.wrk(service.settings["port"], bodies, 64, options.seconds)[0]
            )
        without, with_log = map(statistics.median, rates.values())
        show("requests a second: log off, log on, ratio", without, with_log, with_log / without)
        kept, dropped = (on.metric(f"hotroute_traffic_{n}") for n in ("kept", "dropped_total"))
        show("messages kept, dropped", kept, dropped)


def outage(options):
    _, bodies, opened = clinc(options)
    with opened as redis, service_on(redis, "--no-worker", traffic_days=1) as service:
        with loads.steady(service.settings["port"], bodies, 100) as met:
            for step in (redis.pause, redis.resume, redis.kill, redis.start):
                step()
                time.sleep(options.seconds)
        dropped = service.metric("hotroute_traffic_dropped_total")
        show(
            "Redis paused, then killed: requests, failed, not logged",
            len(met.times),
            met.failed,
            dropped,
        )


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def large(options):
    """Every message differs: two of clinc150's utterances, joined."""
    data, _, opened = clinc(options)
    rng, texts = random.Random(0), data.texts()
    pairs = (f"{rng.choice(texts)}, {rng.choice(texts)[:20]}" for _ in range(2 * options.messages))
    messages = list(islice(dict.fromkeys(pairs), options.messages))
    encoder = open_encoder()
    batches = [messages[start : start + 256] for start in range(0, len(messages), 256)]
    encoding = sum(loads.seconds(encoder.encode, batch) for batch in batches)
    banking = iter(load(options.data, "banking77").domains)
    with opened as redis, service_on(redis, traffic_days=1, review_after=0) as service:
        client = Client(service.url, timeout=600)

        def add():
            new = body(next(banking))
            return loads.seconds(
                service.add, f"new/{new['name']}", new["examples"][:100], force=True
            )

        for batch in batches:
            client.add_traffic(batch)
        idle, (worker,) = statistics.median(add() for _ in range(3)), service.children()
        before = peak_megabytes(worker)
        took = loads.seconds(client.start_review)
        show(
            f"{len(messages):,} messages: seconds to encode, to review, ratio",
            encoding,
            took,
            took / encoding,
        )
        show("the worker's peak MB: before, with the review", before, peak_megabytes(worker))
        job = client.start_review(wait=False)
        service.wait_until(lambda: client.job(job.id).progress > 0)
        busy = statistics.median(add() for _ in range(3))
        show(
            "seconds to add a domain: idle, in a review; it still runs",
            idle,
            busy,
            not client.job(job.id).ended,
        )


def main():
    parser = parser_of(__doc__, STUDIES)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--seconds", type=int, default=6)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--figures", type=Path)
    options = parser.parse_args()
    for study in options.only:
        globals()[study](options)


if __name__ == "__main__":
    main()
