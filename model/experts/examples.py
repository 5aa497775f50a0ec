"""Which of a domain's examples its expert learns from, and which are held out."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from hotroute.model.encoders.base import Encoder, Progress
from hotroute.model.errors import InputError
from hotroute.model.experts.features import EncodedWords, encode_all_words
from hotroute.model.experts.labels import Labels
from hotroute.model.schema.domain import Domain, Example, words_of
from hotroute.model.text.edits import EditedText
from hotroute.model.text.emoji import has_emoji
from hotroute.model.text.normal import normalise
from hotroute.model.text.stand_ins import made_up_edits

MAX_INTENTS = 1_000
MAX_SLOT_NAMES = 200
MAX_ROWS = 5_000
MAX_TRAINING_WORDS = 60_000
_HELD_OUT_SHARE = 0.2
_MAX_HELD_OUT = 400

EncodedExample = tuple[Example, EncodedWords]


def needs_expert(domain: Domain) -> bool:
    return any(example.intent is not None or example.slots for example in annotated(domain))


def annotated(domain: Domain) -> list[Example]:
    """All that the domain's expert depends on."""
    objects = (example for example in domain.examples if isinstance(example, Example))
    return [each for each in objects if each.is_annotated()]


def annotations_hash(domain: Domain) -> str | None:
    """It changes when the domain's expert must be trained again. It is stored format."""
    if not needs_expert(domain):
        return None
    return hashlib.sha256("\n".join(sorted(map(_as_json, annotated(domain)))).encode()).hexdigest()


def _as_json(example: Example) -> str:
    slots = [[s.name, s.start, s.end, s.canonical] for s in example.slots or ()]
    return json.dumps([example.utterance, example.intent, slots or example.slots])


def check_labels(domain: Domain) -> None:
    labels = Labels.of(annotated(domain))
    for kind, count, limit in (
        ("intents", len(labels.intents), MAX_INTENTS),
        ("slot names", len(labels.slots), MAX_SLOT_NAMES),
    ):
        if count > limit:
            raise InputError(
                f"The domain {domain.name!r} has {count:,} {kind}, and the limit is {limit:,}. "
                "Split it into several domains.",
                field="examples",
            )


def read_rows(
    examples: Sequence[Example], encoder: Encoder, progress: Progress
) -> list[EncodedExample]:
    """A bounded share of the examples, in which rare labels come first and so are kept."""
    chosen = list(map(with_made_up_values, _rare_first(examples)[:MAX_ROWS]))
    rows: list[EncodedExample] = []
    words = 0
    for row in _with_words(chosen, encoder):
        rows.append(row)
        words += len(row[1].words)
        progress(len(rows) / len(chosen))
        if words >= MAX_TRAINING_WORDS:
            break
    return sorted(rows, key=lambda row: _lot(row[0]))


def with_made_up_values(example: Example) -> Example:
    """Replaces masks such as `[number]` with made-up values, which is what requests will hold."""
    if not (edits := made_up_edits(example.utterance)):
        return example
    filled = EditedText.of(example.utterance, edits)
    spans = ((slot, filled.edited_span(slot.start, slot.end)) for slot in example.slots or ())
    slots = [slot.replaced(start=start, end=end) for slot, (start, end) in spans]
    return example.replaced(utterance=filled.text, slots=slots or example.slots)


def name_rows(labels: Labels, encoder: Encoder) -> list[EncodedExample]:
    """An intent's name, as words, counts as two of its examples."""
    texts = [words_of(name) for name in labels.intents]
    named = [
        Example.model_construct(utterance=t, intent=name)
        for t, name in zip(texts, labels.intents, strict=True)
        if t
    ]
    return 2 * list(_with_words(named, encoder))


def _with_words(examples: Sequence[Example], encoder: Encoder) -> Iterator[EncodedExample]:
    texts = [example.utterance for example in examples]
    return zip(examples, encode_all_words(texts, encoder), strict=True)


def hold_out(rows: Sequence[EncodedExample]) -> tuple[list[EncodedExample], list[EncodedExample]]:
    """Rows to train on, and rows to measure with. Copies of a text stay on one side."""
    wanted = min(_MAX_HELD_OUT, int(len(rows) * _HELD_OUT_SHARE))
    copies: dict[str, list[EncodedExample]] = defaultdict(list)
    for row in rows:
        copies[normalise(row[0].utterance)].append(row)
    training: list[EncodedExample] = []
    held_out: list[EncodedExample] = []
    for group in copies.values():
        (held_out if len(held_out) + len(group) <= wanted else training).extend(group)
    return training, held_out


def canonical_values(examples: Sequence[Example]) -> dict[str, dict[str, str]]:
    """Where examples disagree about a value, the commonest form wins."""
    votes = Counter(
        (slot.name, normalise(example.utterance[slot.start : slot.end]), slot.canonical)
        for example in examples
        for slot in example.slots or ()
        if slot.canonical is not None
    )
    known: dict[str, dict[str, str]] = {}
    for (name, value, canonical), _ in votes.most_common():
        known.setdefault(name, {}).setdefault(value, canonical)
    return known


def has_emoji_slots(examples: Sequence[Example]) -> bool:
    return any(has_emoji(e.utterance[s.start : s.end]) for e in examples for s in e.slots or ())


def _lot(example: Example) -> tuple[bytes, str]:
    """A random order that does not depend on the order in which examples were sent."""
    text = normalise(example.utterance).encode(errors="replace")
    return hashlib.sha256(text).digest(), _as_json(example)


def _rare_first(examples: Sequence[Example]) -> list[Example]:
    seen: Counter[tuple[str, str | None]] = Counter()

    def turn(example: Example) -> int:
        labels = {("intent", example.intent), *(("slot", s.name) for s in example.slots or ())}
        seen.update(labels)
        return min(seen[label] for label in labels)

    return sorted(sorted(examples, key=_lot), key=turn)
