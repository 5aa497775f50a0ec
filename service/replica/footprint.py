"""An estimate of the memory that loaded routers take. `benchmarks/routers.py` checks it."""

from collections.abc import Iterable

from hotroute.model.encoders.base import Encoder
from hotroute.service.replica.batcher import LiveVersion
from hotroute.service.store import Store

_ROUTER_BYTES = 150_000
_DOMAIN_BYTES = 5_000
_PER_STORED_BYTE = 0.85  # A replica drops the parts of a row that only training reads.
_LAYERS = 12


class Footprint:
    """One tenant's memory, estimated from the sizes of the blobs that its version loaded."""

    def __init__(self, store: Store) -> None:
        self.size = _ROUTER_BYTES
        self._store = store
        self._sizes: dict[str, int] = {}
        self._read: dict[str, int] = {}

    def fetch(self, hashes: Iterable[str]) -> list[bytes]:
        names = list(hashes)
        blobs = self._store.get_blobs(names)
        self._read.update(zip(names, map(len, blobs), strict=True))
        return blobs

    def begin(self) -> None:
        """Forget the blobs that explanations read since the last load: they are not in memory."""
        self._read = {}

    def measure(self, live: LiveVersion) -> None:
        sizes = self._sizes | self._read
        self._sizes = {name: sizes[name] for name in sizes.keys() & live.manifest.content.blobs()}
        stored, base = sum(self._sizes.values()), live.state.model and live.state.model.served.base
        if base:  # Routers share these two.
            stored -= base.vocabulary.dictionary.nbytes + base.noise.nbytes
        arrays = int(_PER_STORED_BYTE * max(0, stored))
        self.size = _ROUTER_BYTES + _DOMAIN_BYTES * len(live.state.domains) + arrays


def encoder_bytes(encoder: Encoder) -> int:
    """Its tuned weights as they are stored, and what it runs on. A GPU encoder counts that itself.

    For any other, it is the word embeddings and the dense layers of a transformer of usual depth.
    """
    usual = 2 * (encoder.tokenizer.size * encoder.width + _LAYERS * 12 * encoder.width**2)
    return len(encoder.spec.trained or b"") + getattr(encoder, "device_bytes", usual)
