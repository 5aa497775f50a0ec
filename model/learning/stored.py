"""What learning keeps of a domain's examples, as blobs."""

from typing import Any

import numpy as np

from hotroute.model.arrays import Floats
from hotroute.model.learning.examples import EncodedDomain, Exemplars
from hotroute.model.learning.probes import ProbeScore
from hotroute.model.packing import pack, unpack
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.words import Words


def pack_exemplars(exemplars: Exemplars) -> bytes:
    inputs = exemplars.inputs
    return pack(
        {
            "texts": inputs.texts,
            "vectors": inputs.vectors.astype(np.float16),
            "word_ids": inputs.words.ids,
            "word_counts": inputs.words.counts,
            "lists": inputs.lists,
            "probes": exemplars.probes,
        }
    )


def unpack_exemplars(blob: bytes) -> Exemplars:
    fields = unpack(blob)
    words = Words(fields["word_ids"], fields["word_counts"])
    inputs = Inputs(fields["texts"], fields["vectors"].astype(np.float32), words, fields["lists"])
    return Exemplars(inputs, fields["probes"])


def pack_other_vectors(lessons: EncodedDomain, exemplars: Exemplars) -> bytes | None:
    """Those of the examples that are not exemplars, so that no text is encoded twice."""
    kept, inputs = set(exemplars.inputs.texts), lessons.inputs
    others = {text: place for place, text in enumerate(inputs.texts) if text not in kept}
    vectors = inputs.vectors[list(others.values())].astype(np.float16)
    return pack({"texts": list(others), "vectors": vectors}) if others else None


def unpack_vectors(blob: bytes) -> dict[str, Floats]:
    """Each text's vector, from either kind of blob."""
    fields = unpack(blob)
    return dict(zip(fields["texts"], fields["vectors"], strict=True))


def probe_score_to_json(standing: ProbeScore) -> dict[str, Any]:
    return {"samples": standing.samples, "misses": [list(miss) for miss in standing.misses]}


def probe_score_from_json(fields: dict[str, Any]) -> ProbeScore:
    return ProbeScore(fields["samples"], tuple((place, rival) for place, rival in fields["misses"]))
