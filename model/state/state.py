"""All that one version knows. A state never changes: `apply` makes the next one."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, cast
from weakref import WeakValueDictionary

import numpy as np

from hotroute.model.encoders.choice import Languages, foreign_domains, reads_only_english
from hotroute.model.experts.examples import annotated, annotations_hash, canonical_values
from hotroute.model.experts.expert import Expert
from hotroute.model.experts.score import Score
from hotroute.model.experts.weights import unpack_header, with_header
from hotroute.model.learning.model import Model
from hotroute.model.routing.ranking import Ranker, cpu_ranker
from hotroute.model.runtime.blobs import Blob
from hotroute.model.schema.domain import Availability, Domain
from hotroute.model.schema.slot_types import pack_types, unpack_types
from hotroute.model.slots.search import CompiledTypes, compiled_types
from hotroute.model.state.amendments import Amendments
from hotroute.model.state.definitions import (
    pack_definition,
    unpack_definition,
    with_types,
    without_types,
)
from hotroute.model.text.keys import masked_key, text_key

_MOST_READ = 256  # Definitions, to learn the languages of domains that have no note of them.

# By content hash, so that an expert which many others attend to is in memory once.
_networks = WeakValueDictionary[str, Expert]()


@dataclass(frozen=True, eq=False)
class DomainExpert:
    """What finds one domain's intents and slots."""

    plain: Blob
    attending: Blob | None
    sources: tuple[Blob, ...]
    """The plain experts that `attending` reads. They are kept here in case their domains go."""
    centre: Blob
    """The mean vector of the domain's examples."""
    annotations: str
    """The hash of the annotated examples that it learnt."""
    held_out: Score

    @cached_property
    def network(self) -> Expert:
        return self._load(self.attending or self.plain)

    def knowing_only(self, domain: Domain) -> Self:
        """A copy that has forgotten the slot values of removed examples. Nothing is trained."""
        kept = canonical_values(annotated(domain))
        values = {
            slot: {value: form for value, form in known.items() if own.get(value) == form}
            for slot, known in unpack_header(self.plain.read()).canonical.items()
            if (own := kept.get(slot))
        }

        def reduced(blob: Blob) -> Blob:
            return Blob.of(with_header(blob.read(), canonical=values))

        attending = self.attending and reduced(self.attending)
        return replace(self, plain=reduced(self.plain), attending=attending)

    def _load(self, blob: Blob) -> Expert:
        sources = {source.hash: source for source in self.sources}
        expert = _networks.get(blob.hash) or Expert(blob.read(), lambda h: self._load(sources[h]))
        return _networks.setdefault(blob.hash, expert)


@dataclass(frozen=True, eq=False)
class DomainState:
    """Its examples and vectors stay in blobs until a change or an explanation reads them."""

    description: str
    availability: Availability
    example_count: int
    annotations: str | None
    """The hash of its examples that have an intent or slots, if it has any."""
    definition: Blob
    parts: Mapping[str, Blob] = field(default_factory=dict)
    """Its rows and vectors."""
    expert: DomainExpert | None = None
    amendments: Blob | None = None
    """Corrections that its definition and its rows do not have yet."""
    slot_types: Blob | None = None
    noted_languages: Languages | None = None
    """None where its stored note lacks them. `languages` then reads its definition."""
    llm_count: int = 0
    """How many of its examples are a language model's."""
    test_count: int = 0

    @classmethod
    def of(cls, domain: Domain, old: Self | None = None, *, keep_types: bool = False) -> Self:
        """The `old` rows and expert stay until they are trained again.

        With `keep_types`, the old slot types stay too, and are not read.
        """
        types = Blob.of(pack_types(domain.slot_types)) if domain.slot_types else None
        types = old.slot_types if old and keep_types else types
        annotations, definition = annotations_hash(domain), pack_definition(domain, types)
        count = len(domain.examples)
        new = cls(domain.description or "", domain.availability, count, annotations, definition)
        new = replace(new, slot_types=types, noted_languages=Languages.of(domain))
        new = replace(new, llm_count=count - domain.labelled_count())
        new = replace(new, test_count=len(domain.tests or ()))
        if old is None:
            return new
        expert = old.expert
        if expert and annotations and annotations != old.annotations:
            expert = expert.knowing_only(domain)
        return replace(new, parts=old.parts).with_expert(expert)

    @cached_property
    def compiled_types(self) -> CompiledTypes | None:
        return compiled_types(self.slot_types) if self.slot_types else None

    @cached_property
    def languages(self) -> Languages:
        return self.noted_languages or Languages.of(self.read())

    @cached_property
    def llm_keys(self) -> frozenset[int]:
        """Of a language model's examples, both as a model that masks has them and as any other."""
        examples = self.read(types=False).expanded() if self.llm_count else ()
        texts = [each.utterance for each in examples if each.is_from_llm()]
        return frozenset([*map(text_key, texts), *map(masked_key, texts)])

    @cached_property
    def tests(self) -> list[str]:
        return (self.unamended().tests or []) if self.test_count else []

    def with_expert(self, expert: DomainExpert | None) -> Self:
        return replace(self, expert=expert if self.annotations else None)

    def read(self, *, types: bool = True) -> Domain:
        """Without `types` it has no slot types, whose lists may be long."""
        domain = self.unamended()
        if types and self.slot_types:
            domain = domain.replaced(slot_types=unpack_types(self.slot_types.read()))
        return self.pending().applied_to(domain) if self.amendments else domain

    def read_bytes(self, *, types: bool = True) -> bytes:
        if self.amendments:
            plain = self.read(types=False).to_bytes()
        else:
            stored = self.definition.read()
            plain = without_types(stored) if self.slot_types else stored
        return with_types(plain, self.slot_types.read()) if types and self.slot_types else plain

    def unamended(self) -> Domain:
        """Its definition alone, without its amendments and its slot types."""
        return unpack_definition(self.definition.read())

    def redefined(self, domain: Domain) -> Self:
        """A copy with another definition. Its amendments, slot types and rows stay."""
        return replace(self, definition=pack_definition(domain, self.slot_types))

    def with_tests(self, tests: list[str]) -> Self:
        domain = self.unamended().replaced(tests=tests).canonical()
        return replace(self.redefined(domain), test_count=len(domain.tests or ()))

    def pending(self) -> Amendments:
        return Amendments.from_bytes(self.amendments.read()) if self.amendments else Amendments()


@dataclass(frozen=True, eq=False)
class State:
    model: Model | None = None
    """None until the first domain has been learnt."""
    base: Mapping[str, Blob] = field(default_factory=dict)
    """The parts of the model that all domains share."""
    domains: Mapping[str, DomainState] = field(default_factory=dict)
    """In the order of the model's rows."""
    device: str = "cpu"
    encoder_is_named: bool = False
    """Whether a user chose the encoder. Otherwise each rebuild chooses it from the examples."""

    @cached_property
    def experts(self) -> Mapping[str, DomainExpert]:
        return {name: domain.expert for name, domain in self.domains.items() if domain.expert}

    @cached_property
    def ranker(self) -> Ranker:
        assert self.model
        if self.device == "cpu":
            return cpu_ranker(self.model.served)
        from hotroute.model.routing.cuda_ranking import ranker_by_size

        return ranker_by_size(self.model.served)

    @cached_property
    def unread_domains(self) -> list[str]:
        """The domains whose examples are in a language that the encoder does not read."""
        noted = {name: own.noted_languages for name, own in self.domains.items()}
        if not all(noted.values()):
            unnoted = [name for name, languages in noted.items() if not languages]
            read = unnoted[:: len(unnoted) // _MOST_READ + 1]
            noted |= {name: self.domains[name].languages for name in read}
            noted = {name: languages for name, languages in noted.items() if languages}
        found = foreign_domains(cast(Mapping[str, Languages], noted))
        return found if found and self.model and reads_only_english(self.model.encoder) else []

    def lacks_first_stage(self) -> bool:
        return bool(self.domains and self.model and not self.model.first)

    def compile_slot_types(self) -> None:
        """Done when a version is loaded, so that no request waits for it or reads the store."""
        for domain in self.domains.values():
            if domain.slot_types:
                _ = domain.compiled_types

    def for_routing(self) -> Self:
        """Without slot types and experts, so that it gives the same domains and loads neither."""
        bare = self.without_slot_types()
        return bare.with_experts(dict.fromkeys(self.experts)) if self.experts else bare

    def without_slot_types(self) -> Self:
        """A copy for routing alone. It gives the same domains, and compiles no value list."""
        bare = {n: replace(d, slot_types=None) for n, d in self.domains.items() if d.slot_types}
        return replace(self, domains={**self.domains, **bare}) if bare else self

    def key(self, text: str) -> int:
        """The hash that identifies a text in this model. If the model masks, it hashes the mask."""
        return self.model.recipe.key(text) if self.model else masked_key(text)

    def holders(self, keys: Collection[int]) -> dict[int, set[str]]:
        """For each `key`, the domains that have an example with it."""
        found: dict[int, set[str]] = {key: set() for key in keys}
        wanted = np.fromiter(keys, np.int64)
        for name, row in self.model.served.rows.items() if self.model else ():
            if len(wanted) > len(row.keys):  # A review asks about a whole log.
                held = found.keys() & row.keys.tolist()
            else:
                nearest = row.keys[row.keys.searchsorted(wanted) % len(row.keys)]
                held = set(wanted[nearest == wanted].tolist())
            if self.domains[name].amendments:
                pending = {
                    self.key(example.utterance) if example else key: example
                    for key, example in self.domains[name].pending().examples.items()
                }
                held = {key for key in held | (pending.keys() & found) if pending.get(key, True)}
            for key in held:
                found[key].add(name)
        return found

    def labellers(self, keys: Collection[int]) -> dict[int, set[str]]:
        """`holders`, less those that have the text only from a language model."""
        return {
            key: {name for name in names if key not in self.domains[name].llm_keys}
            for key, names in self.holders(keys).items()
        }

    def outdated_experts(self, names: Iterable[str]) -> list[str]:
        """Those of these domains whose expert is missing, or learnt other examples."""
        found = ((name, self.domains[name]) for name in names if name in self.domains)
        return [n for n, d in found if d.annotations != (d.expert and d.expert.annotations)]

    def with_experts(self, experts: Mapping[str, DomainExpert | None]) -> Self:
        changed = {name: self.domains[name].with_expert(each) for name, each in experts.items()}
        return replace(self, domains={**self.domains, **changed})
