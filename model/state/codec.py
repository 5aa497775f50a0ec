"""A state as named blobs, and back. A `Router` file and a service's store hold the same ones."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from typing import Any

from hotroute.model.encoders.choice import Languages
from hotroute.model.encoders.loading import Encoders
from hotroute.model.experts.score import Score
from hotroute.model.learning.examples import Exemplars
from hotroute.model.learning.model import Model
from hotroute.model.learning.probes import ProbeScore
from hotroute.model.learning.sample import Observation
from hotroute.model.routing.confidence import Calibration
from hotroute.model.routing.first_stage import Cut, Exits, FirstStage
from hotroute.model.routing.memory import Memory
from hotroute.model.routing.table import Table
from hotroute.model.runtime.blobs import Blob, Fetch, hashes
from hotroute.model.runtime.mappings import not_shared, updated
from hotroute.model.state import migrate, parts
from hotroute.model.state.content import (
    AMENDMENTS,
    DEFINITION,
    FIRST_STAGE,
    SLOT_TYPES,
    Content,
    Entry,
    Note,
)
from hotroute.model.state.parts import ATTENDING, CENTRE, EXPERT, SOURCE
from hotroute.model.state.state import DomainExpert, DomainState, State

_NOTED = ("description", "availability", "example_count", "annotations")
_PAGE = 256
_CACHED_DOMAINS = 1024  # Whose exemplars stay in memory.


class Codec:
    """It remembers the state that it last decoded, and works only on what differs from that.

    Without `training` it leaves the held-out rows unread, and its states can only answer.
    """

    def __init__(self, fetch: Fetch, encoders: Encoders, *, training: bool = True) -> None:
        self._fetch, self._encoders, self._training = fetch, encoders, training
        self._content, self._state = Content(), State()
        self._exemplars = lru_cache(_CACHED_DOMAINS)(parts.unpack_exemplars)

    def encode(self, state: State) -> tuple[Content, set[Blob]]:
        """The blobs are those of the base, and of each domain that differs."""
        if (model := state.model) is None:
            return Content(), set()
        blobs, domains, notes = set(state.base.values()), {}, {}
        scores = self._state.model.probe_scores if self._state.model else {}
        differing = not_shared(self._state.domains, state.domains)
        for name in dict.fromkeys([*differing, *not_shared(scores, model.probe_scores)]):
            own, notes[name] = encode_domain(state.domains[name], model.probe_scores[name])
            domains[name] = hashes(own)
            blobs.update(own.values())
        calibration = vars(model.calibration)
        shared = {"calibration": calibration, "sample": model.sample, "drift": model.drift}
        shared |= {"encoder_is_named": state.encoder_is_named}
        shared |= {"exits": vars(model.first.exits)} if model.first else {}
        shared = json.loads(json.dumps(shared))  # As it will be read back, with lists for tuples.
        entries = updated(state.domains, self._content.domains, domains)
        all_notes = updated(state.domains, self._content.notes, notes)
        return Content(hashes(state.base), entries, all_notes, shared), blobs

    def decode(self, content: Content) -> State:
        if content == self._content and list(content.domains) == list(self._content.domains):
            self._content = content
            return self._state
        if not content.base:
            return State()
        had, old, base = self._content, self._state.model, _blobs(content.base, self._fetch)
        changed = _changed(had, content)
        domains, scores, loaders = self._domains(content, changed)
        if had.base != content.base:
            old = None
        encoder = old.encoder if old else self._encoders.open(migrate.read_encoder(base))
        served, held_out = self._tables(content, changed, parts.SERVED, parts.HELD_OUT, old)
        shared = migrate.read_shared(content, encoder.spec)
        calibration = Calibration(**{k: _frozen(v) for k, v in shared["calibration"].items()})
        sample = tuple(map(Observation._make, shared["sample"]))
        learnt = self._memory(content, old), sample, shared["drift"]
        first = self._first_stage(content, changed, old.first if old else None)
        model = Model(encoder, served, held_out, loaders, scores, calibration, *learnt, first)
        state = State(
            model, base, domains, self._encoders.runtime.device, shared["encoder_is_named"]
        )
        self._content, self._state = content, state
        return state

    def _domains(
        self, content: Content, changed: Sequence[str]
    ) -> tuple[dict[str, DomainState], dict[str, ProbeScore], dict[str, Callable[[], Exemplars]]]:
        """Each domain, its score, and what loads its exemplars."""
        names, old, domains, scores = content.domains, self._state.model, {}, {}
        for name in changed:
            domains[name], scores[name] = decode_domain(
                names[name], content.notes[name], self._fetch
            )
        loaders: dict[str, Callable[[], Exemplars]] = {
            name: partial(self._exemplars, domain.parts[parts.EXEMPLARS])
            for name, domain in domains.items()
        }
        return (
            updated(names, self._state.domains, domains),
            updated(names, old.probe_scores if old else {}, scores),
            updated(names, old.loaders if old else {}, loaders),
        )

    def _first_stage(
        self, content: Content, changed: Sequence[str], old: FirstStage | None
    ) -> FirstStage | None:
        if FIRST_STAGE not in content.base:
            return None
        fitted = content.shared["exits"]
        exits = Exits(**fitted | {"cuts": tuple(map(Cut._make, fitted["cuts"]))})
        tables = self._tables(content, changed, FIRST_STAGE, parts.FIRST_HELD_OUT, old)
        return FirstStage(*tables, exits)

    def _tables(
        self,
        content: Content,
        changed: Sequence[str],
        served: str,
        held_out: str,
        old: Model | FirstStage | None,
    ) -> tuple[Table, Table]:
        table = self._table(content, changed, served, old.served if old else None)
        if not self._training:
            return table, table
        return table, self._table(content, changed, held_out, old.held_out if old else None)

    def _table(
        self, content: Content, changed: Sequence[str], part: str, old: Table | None
    ) -> Table:
        had = self._content.domains if old else {}
        table = old or Table.of(migrate.read_base(*self._fetch([content.base[part]])), {})
        named = {
            name: content.domains[name][part] for name in (changed if old else content.domains)
        }
        new = {n: blob for n, blob in named.items() if n not in had or had[n][part] != blob}
        rows = zip(new, map(parts.unpack_row, self._paged(list(new.values()))), strict=True)
        table = table.changed(dict(rows), had.keys() - content.domains.keys())
        # The last bit of a sum depends on the order of the rows.
        if table.names != tuple(content.domains):
            if self._training:
                return table.only(content.domains)
            return self._table(content, changed, part, None)
        return table if self._training else table.for_answering(new)

    def _memory(self, content: Content, old: Model | None) -> Memory:
        had, known = self._content.domains, old.memory.domains if old else {}
        named = {
            n: entry[parts.MEMORY] for n, entry in content.domains.items() if parts.MEMORY in entry
        }
        new = {
            n: blob for n, blob in named.items() if n not in known or had[n][parts.MEMORY] != blob
        }
        read = dict(
            zip(new, map(parts.unpack_memory, self._paged(list(new.values()))), strict=True)
        )
        return Memory({name: read.get(name) or known[name] for name in named})

    def _paged(self, names: Sequence[str]) -> Iterator[bytes]:
        for start in range(0, len(names), _PAGE):
            yield from self._fetch(names[start : start + _PAGE])


def _changed(old: Content, new: Content) -> list[str]:
    """The domains whose entry or note differs, with the added ones in their order."""
    names = dict.fromkeys(not_shared(old.domains, new.domains) + not_shared(old.notes, new.notes))
    return [
        name
        for name in names
        if name in new.domains
        and (old.domains.get(name), old.notes.get(name)) != (new.domains[name], new.notes[name])
    ]


def encode_domain(domain: DomainState, score: ProbeScore) -> tuple[dict[str, Blob], Note]:
    blobs = {DEFINITION: domain.definition, **domain.parts}
    blobs |= {AMENDMENTS: domain.amendments} if domain.amendments else {}
    blobs |= {SLOT_TYPES: domain.slot_types} if domain.slot_types else {}
    note = {key: getattr(domain, key) for key in _NOTED}
    note |= {"samples": score.samples, "misses": [list(miss) for miss in score.misses]}
    note |= {"languages": list(domain.noted_languages)} if domain.noted_languages else {}
    note |= {"llm_count": domain.llm_count} if domain.llm_count else {}
    note |= {"test_count": domain.test_count} if domain.test_count else {}
    if expert := domain.expert:
        blobs |= {EXPERT: expert.plain, CENTRE: expert.centre}
        blobs |= {ATTENDING: expert.attending} if expert.attending else {}
        blobs |= {f"{SOURCE}{i}": source for i, source in enumerate(expert.sources)}
        note[EXPERT] = {"annotations": expert.annotations, "held_out": asdict(expert.held_out)}
        note[EXPERT] |= migrate.expert_note(expert)
    return blobs, note


def decode_domain(entry: Entry, note: Note, fetch: Fetch) -> tuple[DomainState, ProbeScore]:
    blobs, expert = _blobs(entry, fetch), None
    if learnt := note.get(EXPERT):
        sources = tuple(blob for part, blob in blobs.items() if part.startswith(SOURCE))
        own = blobs[EXPERT], blobs.get(ATTENDING), sources, blobs[CENTRE]
        expert = DomainExpert(*own, learnt["annotations"], Score(**learnt["held_out"]))
        expert = migrate.read_expert(expert, learnt)
    definition, amendments = blobs.pop(DEFINITION), blobs.pop(AMENDMENTS, None)
    slot_types = blobs.pop(SLOT_TYPES, None)
    rest = {part: blob for part, blob in blobs.items() if not part.startswith(EXPERT)}
    noted = {key: note[key] for key in _NOTED}
    domain = DomainState(
        **noted,
        definition=definition,
        parts=rest,
        expert=expert,
        amendments=amendments,
        slot_types=slot_types,
        noted_languages=Languages(*note["languages"]) if "languages" in note else None,
        llm_count=note.get("llm_count", 0),
        test_count=note.get("test_count", 0),
    )
    return domain, ProbeScore(note["samples"], tuple(map(tuple, note["misses"])))


def definitions_of(content: Content, fetch: Fetch) -> State:
    """Its domains without a model. No blob is read until one of them is."""
    entries, notes = content.domains, content.notes
    return State(domains={n: decode_domain(e, notes[n], fetch)[0] for n, e in entries.items()})


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _blobs(entry: Entry, fetch: Fetch) -> dict[str, Blob]:
    return {part: Blob(name, fetch) for part, name in entry.items()}
