"""The incremental protocol: train some domains together, then add the others one at a time."""

from collections.abc import Iterator, Sequence

from hotroute.model.encoders.base import Encoder
from hotroute.model.learning.examples import EncodedDomain
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import Recipe
from hotroute.model.routing.snapshot import Answer, Query, Snapshot


def grow(
    encoder: Encoder,
    recipe: Recipe,
    domains: Sequence[EncodedDomain],
    initial: int,
    device: str = "cpu",
) -> Iterator[Model]:
    """The model of the `initial` first domains, and then the model after each add."""
    model = Model.fit(encoder, recipe, domains[:initial], device)
    yield model
    for domain in domains[initial:]:
        model = model.revised([domain], device=device)
        yield model


def answer_all(snapshot: Snapshot, queries: Sequence[Query]) -> list[Answer]:
    batches = (queries[start : start + 256] for start in range(0, len(queries), 256))
    return [answer for batch in batches for answer in snapshot.classify(batch)]
