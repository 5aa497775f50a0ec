"""Corrections to one domain's examples. A large domain keeps them apart from its definition."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from hotroute.model.runtime.blobs import pack, unpack
from hotroute.model.schema.domain import Domain, Example, utterance_of
from hotroute.model.schema.limits import STORED
from hotroute.model.text.keys import text_key


@dataclass(frozen=True)
class Amendments:
    examples: Mapping[int, Example | None] = field(default_factory=dict)
    """By `text_key`, and oldest first: the learnt example, or None where the utterance left."""

    def __len__(self) -> int:
        return len(self.examples)

    def learnt(self) -> list[Example]:
        return [example for example in self.examples.values() if example]

    def then(self, later: Self) -> Self:
        examples = dict(self.examples)
        for key, example in later.examples.items():
            earlier = examples.pop(key, None)
            examples[key] = example and _combined(earlier, example)
        return type(self)(examples)

    def applied_to(self, domain: Domain) -> Domain:
        """Learnt examples go last, in place of any with the same text."""
        kept, replaced = [], {}
        for example in domain.examples:
            if (key := text_key(utterance_of(example))) not in self.examples:
                kept.append(example)
            elif isinstance(example, Example):
                replaced[key] = example
        learnt = [_combined(replaced.get(key), new) for key, new in self.examples.items() if new]
        return domain.replaced(examples=[*kept, *learnt])

    def to_bytes(self) -> bytes:
        examples = [each and each.model_dump(exclude_unset=True) for each in self.examples.values()]
        return pack({"keys": list(self.examples), "examples": examples})

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        fields = unpack(blob)
        examples = (e and Example.model_validate(e, context=STORED) for e in fields["examples"])
        return cls(dict(zip(fields["keys"], examples, strict=True)))


def _combined(earlier: Example | None, later: Example) -> Example:
    """One example for both. It keeps the earlier intent and slots where the later gives none."""
    if earlier is None or earlier.is_from_llm():
        return later
    if earlier.enabled_domains:  # Keep both lists, so that both requests get this answer.
        both = dict.fromkeys([*earlier.enabled_domains, *later.enabled_domains])
        later = later.replaced(enabled_domains=list(both))
    if later.restrict and not earlier.restrict:
        later = later.replaced(restrict=False)
    if earlier.intent is not None and later.intent is None:
        later = later.replaced(intent=earlier.intent)
    # Slot offsets belong to the earlier text, so that text stays.
    if earlier.slots is not None and later.slots is None:
        later = later.replaced(utterance=earlier.utterance, slots=earlier.slots)
    return later
