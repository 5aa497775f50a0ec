"""The version that a replica serves. A request pins one, and gets everything from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from hotroute.model.arrays import Floats
from hotroute.model.experts.features import encode_words
from hotroute.model.routing.ranking import Ranker, cpu_ranker
from hotroute.model.routing.snapshot import Answer, Query, Snapshot
from hotroute.model.routing.table import Table
from hotroute.service.history.loading import Encoders, Fetch, Loaded
from hotroute.service.history.manifest import Manifest
from hotroute.service.serving.experts import Experts, reply_fields


class Result(NamedTuple):
    reply: dict[str, Any]
    vector: Floats | None
    """The utterance's, for an explanation."""
    attended: Sequence[tuple[str, float]] | None = None
    """The experts that the winner's own attended to."""


@dataclass(frozen=True)
class Served:
    manifest: Manifest
    loaded: Loaded | None = None
    snapshot: Snapshot | None = None
    """None until the store has its first version."""
    experts: Experts = field(default_factory=Experts)

    def followed_by(
        self, manifest: Manifest, fetch: Fetch, encoders: Encoders, refusal_rate: float
    ) -> Self:
        """Built whole and tried once, so that swapping it in cannot fail or stall a request."""
        if not manifest.content.base:
            return type(self)(manifest)
        loaded = Loaded.of(manifest.content, fetch, encoders, self.loaded)
        ranker = _ranker(loaded.table, encoders.runtime.device)
        snapshot = Snapshot(loaded.encoder, loaded.table, loaded.calibration, refusal_rate, ranker)
        served = type(self)(
            manifest, loaded, snapshot, self.experts.followed_by(manifest.content, fetch)
        )
        served.answer([Query("hello")])
        return served

    def answer(self, queries: Sequence[Query]) -> list[Result]:
        if self.snapshot is None:
            unknown = (sorted(set(query.enabled_domains)) for query in queries)
            answers = [Answer(None, 0.0, "out_of_scope", (), names) for names in unknown]
            return [Result(self._reply(answer), None) for answer in answers]
        encoder, experts = self.snapshot.encoder, self.experts.by_domain
        encoded = encoder.encode([query.utterance for query in queries], states=bool(experts))
        answers = self.snapshot.answer(queries, encoded.vectors, encoded.truncated)
        results = list(map(Result, map(self._reply, answers), encoded.vectors))
        for i, tokens in enumerate(encoded.tokens or ()):
            if expert := experts.get(answers[i].domain or ""):
                text = queries[i].utterance
                parse = expert.parse(encode_words(text, encoder, tokens, encoded.truncated[i]))
                reply = results[i].reply | reply_fields(parse, text)
                results[i] = Result(reply, results[i].vector, parse.attended)
        return results

    def _reply(self, answer: Answer) -> dict[str, Any]:
        return {
            "domain": answer.domain,
            "confidence": round(answer.confidence, 6),
            "status": answer.status,
            "candidates": [
                {
                    "domain": name,
                    "confidence": round(sure, 6),
                    "score": round(score, 6),
                    "enabled": on,
                }
                for name, sure, score, on in answer.candidates
            ],
            "unknown_domains": answer.unknown_domains,
            "model_version": self.manifest.version,
            "intent": None,
            "slots": [],
            "truncated": answer.truncated,
        }


def _ranker(table: Table, device: str) -> Ranker:
    if device == "cpu":
        return cpu_ranker(table)
    from hotroute.model.routing.cuda_ranking import cuda_ranker

    return cuda_ranker(table)
