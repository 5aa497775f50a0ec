"""One lane's hold on the model. Between jobs it keeps the last version that it loaded."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial

from hotroute.model.learning.examples import Exemplars
from hotroute.model.learning.model import Model
from hotroute.model.learning.probes import ProbeScore
from hotroute.model.learning.stored import unpack_exemplars
from hotroute.model.routing.snapshot import Query
from hotroute.service.definitions import DomainDefinition
from hotroute.service.history import notes, parts
from hotroute.service.history.loading import Encoders, Fetch, Loaded, fetch_each
from hotroute.service.history.manifest import Content
from hotroute.service.settings import Settings
from hotroute.service.store import Store

_CACHED_DOMAINS = 1024  # Whose exemplars stay in memory: 250 MB at the very most.


class Workshop:
    def __init__(self, store: Store, encoders: Encoders, settings: Settings) -> None:
        self.store = store
        self.encoders = encoders
        self.settings = settings
        self.device = encoders.runtime.device
        self._served: Loaded | None = None
        self._shadow: Loaded | None = None
        self._model: Model | None = None
        self._exemplars = lru_cache(_CACHED_DOMAINS)(self._read_exemplars)

    def load(self, content: Content, fetch: Fetch | None = None) -> Model | None:
        """The model that a replica would serve, checked by an answer. None before the first."""
        if not content.base:
            return None
        if self._served and self._served.content == content:
            return self._model
        fetch = fetch or self.store.get_blobs
        served = Loaded.of(content, fetch, self.encoders, self._served)
        held_out = Loaded.of(content, fetch, self.encoders, self._shadow, parts.SHADOW)
        loaders = {
            n: partial(self._exemplars, e[parts.EXEMPLARS]) for n, e in content.domains.items()
        }
        probe_scores = self._standings(content)
        model = Model(
            served.encoder, served.table, held_out.table, loaders, probe_scores, served.calibration
        )
        model.snapshot().classify([Query("hello")])
        self._served, self._shadow, self._model = served, held_out, model
        return model

    def definitions(self, entries: Iterable[Mapping[str, str]]) -> list[DomainDefinition]:
        blobs = fetch_each(self.store.get_blobs, [entry[parts.DEFINITION] for entry in entries])
        return list(map(DomainDefinition.from_bytes, blobs))

    def _standings(self, content: Content) -> dict[str, ProbeScore]:
        had = self._served.content.notes if self._served else {}
        known = self._model.probe_scores if self._model else {}
        return {
            name: known[name] if had.get(name) == note else notes.standing(note)
            for name, note in content.notes.items()
        }

    def _read_exemplars(self, blob: str) -> Exemplars:
        return unpack_exemplars(*self.store.get_blobs([blob]))
