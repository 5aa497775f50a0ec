"""Intent accuracy and slot F1 of some domains, offline."""

from collections.abc import Mapping, Sequence

from hotroute.model.arrays import Floats
from hotroute.model.devices import Runtime
from hotroute.model.domains import Domain, Example
from hotroute.model.encoders.base import Encoder, Progress, part_of, quiet
from hotroute.model.experts.examples import needs_expert
from hotroute.model.experts.features import encode_all_words
from hotroute.model.experts.score import Score
from hotroute.model.experts.sources import centre_of, shortlist


def evaluate_experts(
    domains: Sequence[Domain],
    encoder: Encoder,
    test: Mapping[str, Sequence[Example]] | None = None,
    runtime: Runtime | None = None,
    progress: Progress = quiet,
) -> dict[str, Score]:
    """Train the domains' experts in order, as the service does, and score each on its own rows.

    Those are the domain's rows in `test`, or without `test` its held-out examples. Domains without
    intents or slots are left out.
    """
    from hotroute.model.experts.training import measure, train_expert

    taught = [domain for domain in domains if needs_expert(domain)]
    centres: dict[str, Floats] = {}
    plain: dict[str, bytes] = {}
    scores = {}
    for i, domain in enumerate(taught):
        centre = centre_of(domain, encoder)
        candidates = [plain[name] for name in shortlist(centre, centres)]
        share = part_of(progress, i / len(taught), (i + 1) / len(taught))
        trained = train_expert(domain, encoder, candidates, runtime, share)
        centres[domain.name], plain[domain.name] = centre, trained.plain
        scores[domain.name] = trained.held_out
        if test is not None:
            rows = test.get(domain.name, ())
            encodings = encode_all_words([row.utterance for row in rows], encoder)
            scores[domain.name] = measure(trained.expert(), rows, encodings)
    return scores
