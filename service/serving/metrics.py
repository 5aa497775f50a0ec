"""What a replica tells Prometheus. A scrape reads only memory, so it works in any outage."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from hotroute.service.history import experts
from hotroute.service.history.manifest import Content
from hotroute.service.jobs.queue import JobStats
from hotroute.service.serving.follower import Follower
from hotroute.service.serving.served import Result

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512)
_OUTCOMES = ("correct", "wrong")

Samples = Iterable[tuple[Sequence[str], float]]


class Metrics(Collector):
    """Counts are plain dictionaries that only the event loop writes: that is the cheapest way."""

    def __init__(
        self, follower: Follower, info: Callable[[], Mapping[str, str]], waiting: Callable[[], int]
    ) -> None:
        self.job_stats: JobStats | None = None
        self._follower, self._info, self._waiting = follower, info, waiting
        self._predictions = Counter[str]()
        self._feedback = Counter[tuple[str, str]]()
        self._answers = Counter(dict.fromkeys(("matched", "ambiguous", "out_of_scope"), 0))
        self._requests = Counter[tuple[str, str]]()
        self._registry = registry = CollectorRegistry(auto_describe=False)
        self._seconds = Histogram(
            "hotroute_request_seconds",
            "Time to answer.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.batch_size = Histogram(
            "hotroute_batch_size", "Utterances encoded together.", buckets=_SIZES, registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests[route, str(status)] += 1
        self._seconds.labels(route).observe(seconds)

    def count_answers(self, results: Iterable[Result]) -> None:
        for result in results:
            self._answers[result.reply["status"]] += 1
            if (domain := result.reply["domain"]) is not None:
                self._predictions[domain] += 1

    def count_feedback(self, domain: str | None, correct: bool) -> None:
        self._feedback[domain or "", "correct" if correct else "wrong"] += 1

    def keep_only(self, content: Content) -> None:
        """A label leaves with its domain."""
        for name in self._predictions.keys() - content.domains.keys():
            del self._predictions[name]
        for key in [key for key in self._feedback if key[0] and key[0] not in content.domains]:
            del self._feedback[key]

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        follower, info = self._follower, self._info()
        manifest = follower.served.manifest
        yield _gauge("info", "What this replica runs.", [(list(info.values()), 1)], list(info))
        for name, text, value in (
            ("model_version", "The version that is served.", manifest.version),
            ("store_version", "The newest version seen in the store.", follower.wanted.version),
            ("domains", "How many domains are served.", len(manifest.content.domains)),
            ("store_up", "Whether the store answers.", follower.store_up),
            ("store_mismatch", "Whether the store was flushed or rolled back.", follower.mismatch),
            ("waiting_requests", "Requests that wait for a batch.", self._waiting()),
        ):
            yield _gauge(name, text, [((), value)])
        failures = [((), follower.load_failures)]
        yield _counter("model_load_failures", "Versions that could not be loaded.", failures)
        yield _counter("requests", "Requests.", dict(self._requests).items(), ["route", "status"])
        answers = [([status], count) for status, count in dict(self._answers).items()]
        yield _counter("answers", "Answers, by status.", answers, ["status"])
        yield from self._per_domain(manifest.content)
        if stats := self.job_stats:
            yield from _jobs(stats)

    def _per_domain(self, content: Content) -> Iterator[Metric]:
        notes, label = content.notes.items(), ["domain"]
        shares = (([n], 1 - len(e["misses"]) / e["samples"]) for n, e in notes if e["samples"])
        yield _gauge("domain_accuracy", "Held-out accuracy of the first candidate.", shares, label)
        samples = (([name], note["samples"]) for name, note in notes)
        yield _gauge("domain_accuracy_samples", "How many examples that rests on.", samples, label)
        scores = [
            ([name], experts.held_out(note)) for name, note in notes if experts.EXPERT in note
        ]
        intents = ((n, s.intent_accuracy) for n, s in scores if s.intent_accuracy is not None)
        yield _gauge("intent_accuracy", "Held-out accuracy of the intent.", intents, label)
        slots = ((name, score.slot_f1) for name, score in scores if score.slot_f1 is not None)
        yield _gauge("slot_f1", "Held-out F1 of the slots.", slots, label)
        predictions = (([name], self._predictions[name]) for name in content.domains)
        yield _counter("predictions", "Answers, by domain.", predictions, label)
        # Both outcomes appear together, so that a ratio of them is never left without a side.
        named = {name for name, _ in list(self._feedback) if not name or name in content.domains}
        feedback = (([n, o], self._feedback[n, o]) for n in sorted(named) for o in _OUTCOMES)
        yield _counter("feedback", "Feedback, by true domain.", feedback, ["domain", "outcome"])


def _jobs(stats: JobStats) -> Iterator[Metric]:
    depth = (([lane], count) for lane, count in stats.depth.items())
    yield _gauge("queue_depth", "Unfinished jobs.", depth, ["lane"])
    ages = (([lane], seconds) for lane, seconds in stats.oldest_seconds.items())
    yield _gauge("queue_age_seconds", "The age of the oldest unfinished job.", ages, ["lane"])
    labels = ["kind", "status"]
    yield _counter("jobs", "Jobs ended in the whole store.", stats.counts.items(), labels)
    yield _counter("job_seconds", "The time spent on them.", stats.seconds.items(), labels)


def _gauge(name: str, text: str, samples: Samples, labels: Sequence[str] = ()) -> Metric:
    return _filled(GaugeMetricFamily(f"hotroute_{name}", text, labels=labels), samples)


def _counter(name: str, text: str, samples: Samples, labels: Sequence[str] = ()) -> Metric:
    return _filled(CounterMetricFamily(f"hotroute_{name}", text, labels=labels), samples)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, samples: Samples) -> Metric:
    for values, sample in samples:
        family.add_metric(values, sample)
    return family
