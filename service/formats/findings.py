"""A format's reader, and what the readers have found so far, in a form that all formats share."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, TypeVar

from hotroute.model.schema.domain import OUT_OF_SCOPE
from hotroute.model.schema.fields import excerpt
from hotroute.model.schema.limits import Limits
from hotroute.service.formats.budget import EXAMPLES, SLOTS, TEXT, Budget
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.glossary import Glossary
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.options import ReadOptions
from hotroute.service.formats.phrases import PhrasePart, Span, cut, innermost, splits_a_word
from hotroute.service.formats.sources import Source
from hotroute.service.formats.system_types import system_type

FALLBACKS = frozenset({OUT_OF_SCOPE, "nlu_fallback", "None"})
MAX_NAMES = 100
MAX_WARNINGS = 20

Split = Literal["train", "test", "validation"]
Input = TypeVar("Input")


class HeldOut(NamedTuple):
    """A file, or a part of one, that is not meant for training."""

    split: Split
    name: str
    is_guess: bool = False


@dataclass(slots=True)
class Draft:
    """An example or a template as a file gives it. `assemble` turns drafts into examples."""

    where: Node | str
    label: str | None
    """None is out of scope."""
    parts: Sequence[PhrasePart]
    annotated: bool | None = None
    """Whether its slots are annotated. None means yes if any example of its domain has a slot."""
    intent: str = ""
    enabled_domains: Sequence[str] = ()
    held: HeldOut | None = None
    is_row: bool = False
    """Whether its label was typed beside it, as in a table, and so may be mistyped."""


@dataclass
class Skipped:
    reason: str
    count: int = 0
    names: list[str] = field(default_factory=list)
    """The first hundred distinct names."""


@dataclass
class Findings:
    options: ReadOptions
    limits: Limits
    budget: Budget = field(default_factory=Budget)
    drafts: list[Draft] = field(default_factory=list)
    definitions: list[Node] = field(default_factory=list)
    """Whole domains, in the form that the API takes."""
    declared: list[str] = field(default_factory=list)
    """Labels that a file names, so that those without examples can be reported."""
    names: dict[str, str] = field(default_factory=dict)
    """Domains of which a table gives only the name, each with its place."""
    answers: dict[str, str] = field(default_factory=dict)
    """By label, the answer that a row of a question and an answer gave."""
    fallbacks: set[str] = field(default_factory=set)
    skipped: dict[str, Skipped] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    reading: str = ""
    """The name of the file that is being read."""
    held_definitions: dict[int, HeldOut] = field(default_factory=dict)
    test_drafts: list[Draft] = field(default_factory=list)
    """The test split, which is left out of `drafts`."""
    test_definitions: list[Node] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.glossary = Glossary(self.budget)
        self._per_domain = Counter[str | None]()

    def add(self, where: Node | str, label: str | None, parts: Sequence[PhrasePart]) -> None:
        self.add_draft(Draft(where, label, parts))

    def add_plain(
        self, where: Node | str, label: str | None, text: str, *, is_row: bool = False
    ) -> None:
        """Adds an example from a format that cannot mark slots. Its slots count as unknown."""
        self.add_draft(Draft(where, label, (PhrasePart(text),), annotated=False, is_row=is_row))

    def add_draft(self, draft: Draft) -> None:
        """Raises at the first example past a limit, so the rest of the file is never read."""
        self._count(draft, draft.parts, 1)
        self.drafts.append(draft)

    def count_filled(self, template: Draft, examples: Sequence[Sequence[PhrasePart]]) -> None:
        for index, parts in enumerate(examples):
            self._count(template, parts, min(index, 1))  # The template was counted as the first.

    def is_fallback(self, label: str | None) -> bool:
        named = label in self.fallbacks or label in self.options.out_of_scope
        return named or label is None or label in FALLBACKS

    def _count(self, draft: Draft, parts: Sequence[PhrasePart], examples: int) -> None:
        where, label, size = draft.where, draft.label, 0
        repeated = len(label or "") + len(draft.intent)
        for name in draft.enabled_domains:
            repeated += len(self.options.prefix) + len(name)
        for part in parts:
            size += len(part.text or "")
            if part.slot:
                self.budget.spend(SLOTS, 1, where)
                repeated += len(part.slot) + len(part.entity) + len(part.canonical or "")
        self._check_length(where, size)
        self.budget.spend(EXAMPLES, examples, where)
        self.budget.spend(TEXT, size + repeated, where)
        if size or len(parts) > 1:
            if self.options.as_domain is not None and not self.is_fallback(label):
                label = ""
            self._per_domain[label] += examples
            self.check(where, self._per_domain[label], "examples of one domain", "max_examples")
            self.check(where, len(self._per_domain), "domains", "max_domains")

    def _check_length(self, where: object, size: int) -> None:
        self.check(where, size, "characters in one example", "max_utterance_characters")

    def check(self, where: object, count: int, unit: str, setting: str) -> None:
        if count > (limit := getattr(self.limits, setting)):
            remedy = f"import less, or raise HOTROUTE_{setting.upper()}"
            raise FileError(where, f"this passes the limit of {limit:,} {unit}; {remedy}")

    def skip(self, reason: str, name: object, count: int = 1) -> None:
        skipped = self.skipped.get(reason) or self.skipped.setdefault(reason, Skipped(reason))
        skipped.count += count
        if skipped.count <= MAX_NAMES or (isinstance(name, str) and len(skipped.names) < MAX_NAMES):
            shown = str(name)[-200:].encode(errors="replace").decode()
            if shown not in skipped.names:
                skipped.names.append(shown)

    def add_built_in(self, entity: str, product_name: str, *, everywhere: bool = True) -> None:
        if kind := system_type(product_name):
            self.glossary.entities[entity].type = kind
            self.glossary.entities[entity].is_everywhere |= everywhere
        else:
            self.skip("prebuilt entities that hotroute has no type for", entity)

    def skip_files(self, sources: Iterable[Source]) -> None:
        for source in sources:
            self.skip("other files in the folder", source.name)

    def cut(self, where: Node | str, text: str, spans: Iterable[Span]) -> list[PhrasePart]:
        """The parts of an utterance whose slots are given by their offsets."""
        self._check_length(where, len(text))
        spans = list(spans) if self.options.slots else []
        if not spans:
            return [PhrasePart(text)]
        for span in spans:
            if not span.entity.strip():
                raise FileError(where, f"a slot in {excerpt(text)} has no name")
            if not 0 <= span.start < span.end <= len(text):
                slot = f"the slot {excerpt(span.entity)} at {span.start} to {span.end}"
                raise FileError(where, f"{slot} is not within {excerpt(text)}; correct its offsets")
            if len(self.warnings) < MAX_WARNINGS and splits_a_word(text, span):
                slot = f"the slot {excerpt(span.entity)} is {excerpt(text[span.start : span.end])}"
                self.warnings.append(f"{where}: {slot}, which splits a word; check its offsets.")
        kept, dropped = innermost(spans, len(text))
        for span in dropped:
            self.skip("entity labels that overlap a shorter one", span.entity)
        return cut(text, kept)


@dataclass(frozen=True)
class Reader(Generic[Input]):
    """What each file of `readers/` offers. Its input is a document, a file, or a folder's files."""

    name: str
    """Shown in the list of known formats."""
    recognises: Callable[[Input], bool]
    read: Callable[[Input, Findings], None]
    """Adds the examples to the findings, and names whatever it leaves out."""
