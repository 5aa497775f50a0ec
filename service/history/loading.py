"""From a version's blobs to the arrays that serve. Replicas and workers both load through here."""

import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from hotroute.model.arrays import Floats
from hotroute.model.devices import Runtime
from hotroute.model.encoders.base import Encoder, EncoderSpec
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.learning.stored import unpack_vectors
from hotroute.model.routing import stored
from hotroute.model.routing.confidence import Calibration
from hotroute.model.routing.table import Table
from hotroute.service.history import parts
from hotroute.service.history.manifest import Content

Fetch = Callable[[Iterable[str]], list[bytes]]
"""Gives the blobs of some hashes."""

_PAGE = 256


def fetch_each(fetch: Fetch, hashes: Sequence[str]) -> Iterator[bytes]:
    for start in range(0, len(hashes), _PAGE):
        yield from fetch(hashes[start : start + _PAGE])


class Encoders:
    """Opens each encoder once, and forgets it when no version uses it."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._open = weakref.WeakValueDictionary[object, Encoder]()
        self._lock = threading.Lock()

    def open(self, spec: EncoderSpec) -> Encoder:
        # Not locked while it opens: one download must not hold up the jobs of another encoder.
        key = spec if spec.fingerprint or not spec.trained else object()
        with self._lock:
            encoder = self._open.get(key)
        encoder = encoder or open_encoder(spec, self.runtime)
        with self._lock:
            self._open[key] = self._open[encoder.spec] = encoder
        return encoder


@dataclass(frozen=True)
class Loaded:
    content: Content
    encoder: Encoder
    table: Table
    calibration: Calibration

    @classmethod
    def of(
        cls,
        content: Content,
        fetch: Fetch,
        encoders: Encoders,
        previous: Self | None,
        part: str = parts.SERVED,
    ) -> Self:
        """Only what differs from the `previous` one is read."""
        calibration = stored.calibration_from_json(content.shared[parts.CALIBRATION])
        if previous is not None and previous.content.base == content.base:
            encoder, table, had = previous.encoder, previous.table, previous.content.domains
        else:
            encoder = encoders.open(encoder_spec(content, fetch))
            table, had = Table.of(stored.unpack_base(*fetch([content.base[part]])), {}), {}
        new = {
            name: entry[part]
            for name, entry in content.domains.items()
            if name not in had or had[name][part] != entry[part]
        }
        rows = map(stored.unpack_row, fetch_each(fetch, list(new.values())))
        table = table.changed(
            dict(zip(new, rows, strict=True)), had.keys() - content.domains.keys()
        )
        if table.names != tuple(content.domains):  # Sums depend on order, in their last bit.
            table = table.only(content.domains)
        return cls(content, encoder, table, calibration)


def encoder_spec(content: Content, fetch: Fetch) -> EncoderSpec:
    names = (parts.ENCODER, parts.ENCODER_WEIGHTS)
    return stored.unpack_encoder(*fetch(content.base[n] for n in names if n in content.base))


def stored_vectors(entries: Iterable[Mapping[str, str]], fetch: Fetch) -> dict[str, Floats]:
    """The vector of each of these domains' examples, under their version's encoder."""
    names = (parts.EXEMPLARS, parts.OTHER_VECTORS)
    hashes = [entry[name] for entry in entries for name in names if name in entry]
    blobs = fetch_each(fetch, hashes)
    return {text: vector for blob in blobs for text, vector in unpack_vectors(blob).items()}
