"""What the readers have found so far, in a form that all formats share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from hotroute.model.fields import excerpt
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.options import ReadOptions
from hotroute.service.formats.phrases import Part, Span, cut, innermost
from hotroute.service.formats.sources import FileError
from hotroute.service.formats.vocabulary import Vocabulary

MAX_NAMES = 100


@dataclass(frozen=True, slots=True)
class Sample:
    where: Node | str
    label: str | None
    """None is out of scope."""
    parts: Sequence[Part]
    annotated: bool | None = None
    """Whether its slots are annotated. None means yes if any example of its domain has a slot."""
    intent: str = ""
    enabled_domains: Sequence[str] = ()


@dataclass
class Skipped:
    reason: str
    count: int = 0
    names: list[str] = field(default_factory=list)
    """The first hundred distinct names."""


@dataclass
class Findings:
    options: ReadOptions
    samples: list[Sample] = field(default_factory=list)
    definitions: list[Node] = field(default_factory=list)
    """Whole domains, in the form that the API takes."""
    declared: list[str] = field(default_factory=list)
    """Labels that a file names, so that those without examples can be reported."""
    fallbacks: set[str] = field(default_factory=set)
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    skipped: dict[str, Skipped] = field(default_factory=dict)

    def add(self, where: Node | str, label: str | None, parts: Sequence[Part]) -> None:
        self.samples.append(Sample(where, label, parts))

    def skip(self, reason: str, name: object) -> None:
        skipped = self.skipped.setdefault(reason, Skipped(reason))
        skipped.count += 1
        if skipped.count <= MAX_NAMES or (isinstance(name, str) and len(skipped.names) < MAX_NAMES):
            shown = str(name)[-200:].encode(errors="replace").decode()
            if shown not in skipped.names:
                skipped.names.append(shown)

    def cut(self, where: Node | str, text: str, spans: Iterable[Span]) -> list[Part]:
        """The parts of an utterance whose slots are given by their offsets."""
        spans = list(spans) if self.options.slots else []
        for span in spans:
            if not span.entity.strip():
                raise FileError(where, f"a slot in {excerpt(text)} has no name")
            if not 0 <= span.start < span.end <= len(text):
                slot = f"the slot {excerpt(span.entity)} at {span.start} to {span.end}"
                raise FileError(where, f"{slot} is not within {excerpt(text)}; correct its offsets")
        kept, dropped = innermost(spans)
        for span in dropped:
            self.skip("entity labels that overlap a shorter one", span.entity)
        return cut(text, kept)
