"""Which column of a table, or key of a record, holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from hotroute.model.schema.fields import excerpt
from hotroute.model.text.normal import normalise
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.options import ReadOptions

TEXT_NAMES = ("text", "utterance", "sentence")
LABEL_NAMES = ("label", "intent", "domain", "category")
OTHER_TEXT_NAMES = (
    "utterances",
    "sentences",
    "query",
    "question",
    "phrase",
    "example",
    "message",
    "utt",
)
OTHER_LABEL_NAMES = ("labels", "intents", "intent_name", "class", "route")
"""The OTHER_ names are used only if none of the usual names is present."""
_LONGEST_NAME = 300


@dataclass(frozen=True)
class Columns:
    text: int
    label: int
    intent: int | None = None
    slots: int | None = None
    enabled_domains: int | None = None
    split: int | None = None
    is_answer: bool = False
    """Whether the label's column holds the answer to a question, and not a name."""

    def used(self) -> list[int]:
        return [index for index in vars(self).values() if type(index) is int]


def find_columns(where: object, names: Sequence[str], options: ReadOptions) -> Columns | None:
    """None unless these names hold both a text and a label."""
    try:
        return _match(tuple(names), options)
    except ValueError as error:
        raise FileError(where, str(error)) from None


@lru_cache(maxsize=8)  # Each line of JSON Lines brings the same keys again.
def _match(names: tuple[str, ...], options: ReadOptions) -> Columns | None:
    keys = [column_key(name) for name in names]

    def named(*wanted: str) -> list[int]:
        return [index for index, key in enumerate(keys) if key in wanted]

    if options.text_column:
        texts = named(column_key(options.text_column))
    else:
        texts = named(*TEXT_NAMES) or named(*OTHER_TEXT_NAMES)
    if options.label_column:
        labels = named(column_key(options.label_column))
    else:
        # Beside `label_text`, as data sets on Hugging Face have it, `label` is a number.
        labels = named("label_text") or named(*LABEL_NAMES) or named(*OTHER_LABEL_NAMES)
    is_answer = not (labels or options.label_column) and bool(named("question", "questions"))
    if is_answer:
        texts, labels = (
            texts if options.text_column else texts or named("questions"),
            named("answer", "answers"),
        )
    if not texts or not labels:
        return None
    if sorted(keys[index] for index in labels) == ["domain", "intent"]:
        labels = named("domain")
    for found, what in ((texts, "text"), (labels, "label")):
        if len(found) > 1:
            both = " and ".join(excerpt(names[index]) for index in found[:2])
            raise ValueError(f"{both} could each be the {what}; choose with --{what}-column")
    intents = [index for index in named("intent") if index not in (*texts, *labels)]
    splits = [index for index in named("split", "partition") if index not in (*texts, *labels)]
    optional = (intents, named("slots"), named("enabled_domains"), splits)
    intent, slots, enabled, split = (found[0] if found else None for found in optional)
    return Columns(texts[0], labels[0], intent, slots, enabled, split, is_answer)


def no_columns(where: object, names: Sequence[str], options: ReadOptions) -> FileError:
    return FileError(where, expected_columns(names, options))


def expected_columns(names: Sequence[str], options: ReadOptions) -> str:
    text = options.text_column or ", ".join(TEXT_NAMES)
    label = options.label_column or ", ".join(LABEL_NAMES)
    seen = ", ".join(excerpt(name) for name in names[:8]) or "nothing"
    return (
        f"expected a name for the text ({text}) and one for the label ({label}), but found {seen}; "
        "name yours with --text-column and --label-column"
    )


def column_key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", normalise(name[:_LONGEST_NAME]))
