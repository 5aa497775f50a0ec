"""What a review finds."""

from collections import Counter
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal, Self

from hotroute.model.schema.answer import Candidate
from hotroute.model.schema.kept_context import KeptContext
from hotroute.model.text.keys import text_key

Reason = Literal["unsure", "unknown", "sample", "disputed"]

SMALLEST_GROUP = 3

_MOSTLY = 2 / 3


@dataclass(frozen=True)
class Item:
    """A message that is worth labelling, with the answer that it gets."""

    utterance: str
    count: int
    """How many messages are this one, or nearly."""
    reason: Reason
    domain: str | None
    confidence: float
    similar: list[str]
    candidates: list[Candidate]
    enabled_domains: list[str]
    restrict: bool
    llm_domain: str | None = None
    """For a `disputed` item, the language model's answer. `domain` is then a person's label."""
    context: KeptContext | None = None
    follow_up: bool = False


@dataclass(frozen=True)
class Group:
    """Messages that are alike, and that no domain covers well."""

    size: int
    words: list[str]
    nearest_domain: str | None
    utterances: list[str]
    """Without repeats, and the most typical first."""
    number: int = 0
    """Its number in the review, from 1. The number stays when groups above it are removed."""


@dataclass(frozen=True)
class Review:
    items: list[Item] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)

    def __post_init__(self) -> None:
        numbered = [replace(g, number=g.number or n) for n, g in enumerate(self.groups, 1)]
        object.__setattr__(self, "groups", numbered)

    def texts(self) -> list[str]:
        """Every message that it quotes."""
        queued = [text for item in self.items for text in (item.utterance, *item.similar)]
        return queued + [text for group in self.groups for text in group.utterances]

    def holding(self, matches: Callable[[str], bool]) -> list[str]:
        """The messages that match, or that it shows with a context that matches."""
        shown = ((item.utterance, item.context.texts()) for item in self.items if item.context)
        by_context = [text for text, before in shown if any(map(matches, before))]
        return [*filter(matches, self.texts()), *by_context]

    def without(self, keys: Container[int]) -> Self:
        """With no trace of the messages that have these `text_key`s."""

        def kept(texts: list[str]) -> list[str]:
            return [text for text in texts if text_key(text) not in keys]

        items = [replace(i, similar=kept(i.similar)) for i in self.items if kept([i.utterance])]
        groups = [_part_of(group, kept(group.utterances)) for group in self.groups]
        return type(self)(items, [g for g in groups if len(g.utterances) >= SMALLEST_GROUP])

    def renamed(self, names: Mapping[str, str]) -> Self:
        """`names` gives each domain that has moved its new name, or "" if it is gone."""
        groups = [replace(g, nearest_domain=_now(names, g.nearest_domain)) for g in self.groups]
        return type(self)([_renamed(item, names) for item in self.items], groups)

    def numbered_after(self, earlier: Self, last_number: int) -> Self:
        """A group that is mostly an earlier one keeps its number. Others get one never used."""
        numbers = {text: group.number for group in earlier.groups for text in group.utterances}
        sizes = {group.number: len(group.utterances) for group in earlier.groups}
        unused, groups = count(max([last_number, *sizes]) + 1), []
        for group in self.groups:
            ((number, shared),) = Counter(map(numbers.get, group.utterances)).most_common(1)
            if not number or shared <= _MOSTLY * max(sizes[number], len(group.utterances)):
                number = next(unused)
            groups.append(replace(group, number=number))
        return type(self)(self.items, groups)


def _now(names: Mapping[str, str], name: str | None) -> str | None:
    return (name and names.get(name, name)) or None


def _renamed(item: Item, names: Mapping[str, str]) -> Item:
    """Of two candidates that were merged, the better stays."""
    candidates: dict[str, Candidate] = {}
    for each in item.candidates:
        if name := _now(names, each.domain):
            candidates.setdefault(name, replace(each, domain=name))
    enabled = dict.fromkeys(_now(names, name) for name in item.enabled_domains)
    return replace(
        item,
        domain=_now(names, item.domain),
        candidates=list(candidates.values()),
        enabled_domains=list(filter(None, enabled)),
        context=item.context and item.context.renamed(_now(names, item.context.domain)),
    )


def _part_of(group: Group, utterances: list[str]) -> Group:
    joined = " ".join(utterances).casefold()
    size = round(group.size * len(utterances) / len(group.utterances))
    words = [word for word in group.words if word in joined]
    return replace(group, size=size, words=words, utterances=utterances)
