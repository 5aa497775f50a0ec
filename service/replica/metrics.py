"""What a replica tells Prometheus. A scrape reads only memory, so it works in any outage."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import Metric

from hotroute.model.schema.answer import Answer
from hotroute.model.state.state import State
from hotroute.service.replica.follower import Follower
from hotroute.service.series import counter, gauge

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512)
_UNREAD = "Domains in a language that the encoder does not read."
_REFUSED = "The share of held-out examples that would be refused."
_OUTCOMES = ("correct", "wrong")


class Requests(Counter[tuple[str, int]]):
    """By route and status."""

    def collect(self) -> Metric:
        counts = (([route, str(status)], count) for (route, status), count in dict(self).items())
        return counter("requests", "Requests.", counts, ["route", "status"])


class ProcessMetrics:
    """Histograms are over all routers: one for each would make too many series."""

    def __init__(self) -> None:
        self.other_requests = Requests()
        self.registry = registry = CollectorRegistry(auto_describe=False)
        seconds = Histogram(
            "hotroute_request_seconds",
            "Time to answer.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.seconds_of = cache(seconds.labels)
        self.batch_size = Histogram(
            "hotroute_batch_size", "Utterances encoded together.", buckets=_SIZES, registry=registry
        )
        ProcessCollector(registry=registry)


class TenantMetrics:
    """Counts are plain dictionaries that only the event loop writes: that is the cheapest way."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self.requests = Requests()
        self._predictions = Counter[str]()
        self._feedback = Counter[tuple[str, str]]()
        self._answers = Counter(dict.fromkeys(("matched", "ambiguous", "out_of_scope"), 0))
        self._fast = self.deferred = 0

    def count_answers(self, answers: Iterable[Answer]) -> None:
        for answer in answers:
            self._answers[answer.status] += 1
            self._fast += answer.stage == "fast"
            self.deferred += answer.defer or answer.stage == "llm"
            if answer.domain is not None:
                self._predictions[answer.domain] += 1

    def count_feedback(self, domain: str | None, correct: bool) -> None:
        self._feedback[domain or "", "correct" if correct else "wrong"] += 1

    def keep_only(self, state: State) -> None:
        """Drop the series of deleted domains."""
        for name in self._predictions.keys() - state.domains.keys():
            del self._predictions[name]
        for key in [key for key in self._feedback if key[0] and key[0] not in state.domains]:
            del self._feedback[key]

    def collect(self, refusal_rate: float) -> Iterator[Metric]:
        follower, live = self._follower, self._follower.live
        for name, text, value in (
            ("model_version", "The version that is served.", live.version),
            ("store_version", "The newest version seen in the store.", follower.wanted.version),
            ("domains", "How many domains are served.", len(live.state.domains)),
            ("unread_domains", _UNREAD, len(live.state.unread_domains)),
        ):
            yield gauge(name, text, [((), value)])
        model = live.state.model
        if model and (refused := model.calibration.refused_share(refusal_rate)) is not None:
            yield gauge("held_out_refused", _REFUSED, [((), refused)])
            probes = sum(score.samples for score in model.probe_scores.values())
            yield gauge("held_out_samples", "How many examples are held out.", [((), probes)])
        failures = [((), follower.load_failures)]
        yield counter("model_load_failures", "Versions that could not be loaded.", failures)
        steps = [((), follower.steps_back)]
        yield counter("store_steps_back", "Times that the store lost its newest versions.", steps)
        yield self.requests.collect()
        answers = [([status], count) for status, count in dict(self._answers).items()]
        yield counter("answers", "Answers, by status.", answers, ["status"])
        yield counter("fast_answers", "Answers of the first stage.", [((), self._fast)])

    def by_domain(self) -> Iterator[Metric]:
        state = self._follower.live.state
        probes, label = state.model.probe_scores.items() if state.model else (), ["domain"]
        shares = (([name], score.accuracy) for name, score in probes if score.accuracy is not None)
        yield gauge("domain_accuracy", "Held-out accuracy of the first candidate.", shares, label)
        samples = (([name], score.samples) for name, score in probes)
        yield gauge("domain_accuracy_samples", "How many examples that rests on.", samples, label)
        scores = [([name], expert.held_out) for name, expert in state.experts.items()]
        intents = ((n, s.intent_accuracy) for n, s in scores if s.intent_accuracy is not None)
        yield gauge("intent_accuracy", "Held-out accuracy of the intent.", intents, label)
        slots = ((name, score.slot_f1) for name, score in scores if score.slot_f1 is not None)
        yield gauge("slot_f1", "Held-out F1 of the slots.", slots, label)
        predictions = (([name], self._predictions[name]) for name in state.domains)
        yield counter("predictions", "Answers, by domain.", predictions, label)
        # Both outcomes appear together, so that a ratio of the two is always defined.
        named = {name for name, _ in list(self._feedback) if not name or name in state.domains}
        feedback = (([n, o], self._feedback[n, o]) for n in sorted(named) for o in _OUTCOMES)
        yield counter("feedback", "Feedback, by true domain.", feedback, ["domain", "outcome"])
