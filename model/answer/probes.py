"""How the domains score other wordings of a message."""

from collections.abc import Sequence

from hotroute.model.answer.batch import Batch
from hotroute.model.answer.routing import clean, encode, rank


def probed(batch: Batch, wordings: Sequence[tuple[int, str]]) -> Batch:
    """A ranked batch of these texts, each asked as the query at that place of `batch` was."""
    queries = [batch.queries[place].replaced(utterance=text) for place, text in wordings]
    probes = Batch(batch.state, queries)
    clean(probes)
    encode([probes])
    rank(probes)
    return probes
