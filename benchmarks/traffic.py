"""Real users' messages to two bots: cold, after random labels, and after corrections.

python -m benchmarks.traffic DATA_DIR [--split dev] [--encoder NAME] [--only STUDY...]

Labels always come from traffic.jsonl. With `--split dev` the rest of that file is measured on.
"""

import random
import time

import numpy as np

from benchmarks.data import load, parser_of, read_rows
from benchmarks.load import seconds
from benchmarks.serving import empty_redis, service_on
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.apply import apply_fully
from hotroute.model.changes.kinds import Correct, Correction, Fit, Policy
from hotroute.model.encoders.base import DEFAULT_ENCODER
from hotroute.model.evaluation.caching import CachingEncoders
from hotroute.model.evaluation.traffic import measure_traffic
from hotroute.model.runtime.devices import choose_runtime
from hotroute.model.state.codec import Codec
from hotroute.model.state.state import State
from tests.model.building import a_domain, a_query
from tests.processes import demo_domains
from tests.utterances import RIDES

BOTS = ("sofmattress", "curekart")
DRAWS = range(5)
MEASURES = (
    "all_right",
    "first_candidate",
    "answered_and_right",
    "wrong_when_sure",
    "calibration_error",
)


class Bench:
    def __init__(self, folder, split, encoder):
        self.folder, self.split, self.policy = folder, split, Policy(encoder=encoder)
        self.encoders = CachingEncoders(choose_runtime("auto", "auto"))

    def fit(self, domains):
        return apply_fully(State(), Fit(self.policy, domains), self.encoders)[0]

    def teach(self, state, rows, sample=False):
        items = [
            Correction(utterance=row["utterance"], domain=row["domain"], learn=True, sample=sample)
            for row in rows
        ]
        return apply_fully(state, Correct(policy=self.policy, items=items), self.encoders)[0]

    def bot(self, name):
        """Its model, its traffic, and the rows to measure on once some of that is labelled."""
        traffic = read_rows(self.folder / name / "traffic.jsonl")
        rows = traffic if self.split == "dev" else read_rows(self.folder / name / "test.jsonl")

        def unlabelled(labelled):
            return [row for row in rows if self.split != "dev" or row not in labelled]

        return self.fit(load(self.folder, name).domains), traffic, unlabelled


def ask(state, rows):
    return [result.answer for result in answer_all(state, [a_query(r["utterance"]) for r in rows])]


def hits(state, rows):
    pairs = zip(ask(state, rows), rows, strict=True)
    return np.array([answer.domain == row["domain"] for answer, row in pairs])


def figures(state, rows):
    found = measure_traffic(ask(state, rows), [row["domain"] for row in rows])
    return [100 * (getattr(found, name) or 0) for name in MEASURES]


def show(label, values):
    print(f"{label:52}", *(f"{value:8.1f}" for value in values), flush=True)


def labels(bench):
    print(*MEASURES, "(each times 100)")
    found = {0: [], 100: []}
    for name in BOTS:
        state, traffic, unlabelled = bench.bot(name)
        draws = [random.Random(seed).sample(traffic, 100) for seed in DRAWS]
        after = [figures(bench.teach(state, rows, sample=True), unlabelled(rows)) for rows in draws]
        for count, values in ((0, figures(state, unlabelled([]))), (100, np.mean(after, 0))):
            found[count].append(values)
            show(f"{name}, {count} labels", values)
    for count, values in found.items():
        show(f"mean, {count} labels", np.mean(values, 0))


def corrections(bench):
    for name in BOTS:
        state, traffic, unlabelled = bench.bot(name)
        wrong = [row for row, hit in zip(traffic, hits(state, traffic), strict=True) if not hit]
        taught = bench.teach(state, wrong := wrong[:60])
        show(f"{name}: mistakes taught, and then right", [len(wrong), hits(taught, wrong).sum()])
        for label, rows in _all_and_in_scope(unlabelled(wrong)):
            means = [100 * hits(each, rows).mean() for each in (state, taught)]
            show(f"  {label} rows right, before and after", means)
        strays = [row for row in traffic if row["domain"] is None]
        _refusals(bench, state, strays, unlabelled([]))
    clinc = load(bench.folder, "clinc150", bench.split)
    strays = [row | {"domain": None} for row in read_rows(bench.folder / "clinc150/oos_dev.jsonl")]
    print("clinc150")
    _refusals(bench, bench.fit(clinc.domains), strays, clinc.rows)


def _all_and_in_scope(rows):
    return ("all", rows), ("in-scope", [row for row in rows if row["domain"]])


def _refusals(bench, state, strays, rows):
    rows = [row for row in rows if row["domain"]]
    was, found = hits(state, rows), []
    for seed in DRAWS if len(strays) > 100 else [0]:
        drawn = random.Random(seed).sample(strays, min(100, len(strays)))
        taught = bench.teach(state, drawn)
        found.append([hits(taught, drawn).sum(), 100 * (~hits(taught, rows)[was]).mean()])
    show(f"  {len(drawn)} refusals: hold; % of right rows turned wrong", np.mean(found, 0))


def cost(bench):
    """The median over 20 corrections in a row, to a domain made of many of clinc150's."""
    domains = load(bench.folder, "clinc150").domains
    pool = [example for domain in domains[10:] for example in domain.examples]
    for size in (30, 100, 300, 3000, 10_000):
        state = bench.fit([*domains[:10], a_domain("large", pool[:size])])
        codec, spent = Codec(lambda _: [], bench.encoders), []
        for example in pool[-20:]:
            had, start = codec.encode(state)[1], time.process_time()
            state = bench.teach(state, [{"utterance": example.utterance, "domain": "large"}])
            milliseconds = 1000 * (time.process_time() - start)
            new = codec.encode(state)[1] - had
            spent.append([milliseconds, sum(len(blob.read()) for blob in new) / 1000])
        show(f"a correction to {size:,} examples: ms of CPU, kB", np.median(spent, 0))


def burst(bench):
    """Through HTTP on Redis: 300 corrections to the demo, one a request, and then an add."""
    domains, texts = demo_domains(), load(bench.folder, "hwu64").texts()[::20]
    with empty_redis() as redis, service_on(redis) as service:
        before, start = service.add_all(domains)["model_version"], time.monotonic()
        for i, text in enumerate(texts[:300]):
            told = {"utterance": text, "domain": domains[i // 25]["name"], "learn": True}
            service.http.post("/feedback", json=told).raise_for_status()
        sent, waited = time.monotonic() - start, seconds(service.add, "rides", RIDES, force=True)
        versions = service.get("/readyz")["model_version"] - before - 1
        show("seconds to send, seconds of the add, versions made", [sent, waited, versions])


def main():
    studies = {study.__name__: study for study in (labels, corrections, cost, burst)}
    parser = parser_of(__doc__, list(studies))
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    options = parser.parse_args()
    for name in options.only:
        studies[name](Bench(options.data, options.split, options.encoder))


if __name__ == "__main__":
    main()
