"""Test and validation splits. They are left out of training, or else trained on with a warning."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from hotroute.service.formats.findings import Findings, HeldOut, Split
from hotroute.service.formats.nodes import Node

_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("test", "tests", "testing", "testset", "holdout", "heldout"), "test"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "devset", "eval"), "validation"),
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SHARD = re.compile(r"-\d{1,9}-of-\d.*")
_LONGEST_NAME = 255
_OWN = HeldOut("test", "the domains' tests")

Labelled = list[tuple[HeldOut | None, str | None]]


def split_called(name: str) -> Split | None:
    return _SPLITS.get(name.strip().lower())


def split_in(name: str) -> Split | None:
    """By a name's first or last word, as in `test_nlu` and `oos_test`."""
    words = _WORD.findall(_SHARD.sub("", name[:_LONGEST_NAME]))
    named = [split for word in (*words[:1], *words[-1:]) if (split := split_called(word))]
    return "train" if "train" in named else next(iter(named), None)


def held_out(split: Split | None, name: str) -> HeldOut | None:
    return None if split is None or split == "train" else HeldOut(split, name)


def by_path(path: PurePath, name: str) -> HeldOut | None:
    """`tests/nlu.yml`, `test.csv` and `cooking.valid` are sure. `test_drive.yml` is a guess."""
    names = (path.suffix[1:], _SHARD.sub("", path.stem), *reversed(path.parts[:-1]))
    if split := next(filter(None, map(split_called, names)), None):
        return held_out(split, name)
    guess = split_in(path.stem)
    return None if guess is None or guess == "train" else HeldOut(guess, name, is_guess=True)


@contextmanager
def holding(found: Findings, held: HeldOut | None) -> Iterator[None]:
    """Puts what the block reads in the split `held`, unless it already has a split."""
    drafts, definitions = len(found.drafts), len(found.definitions)
    yield
    if held:
        for draft in found.drafts[drafts:]:
            draft.held = draft.held or held
        for index in range(definitions, len(found.definitions)):
            found.held_definitions.setdefault(index, held)


@contextmanager
def choosing(found: Findings) -> Iterator[None]:
    """Keeps the wanted split of what the block reads, which is one named file or folder."""
    first_draft, first_definition = len(found.drafts), len(found.definitions)
    yield
    drafts, definitions = found.drafts[first_draft:], found.definitions[first_definition:]
    holders = [
        found.held_definitions.pop(first_definition + n, None) for n in range(len(definitions))
    ]
    pairs = [each for each in zip(definitions, holders, strict=True) if not _only_tests(each[0])]
    in_no_split = list(filter(_only_tests, definitions))
    if found.options.split == "test":
        pairs += [(_tests_as_examples(node), _OWN) for node in definitions if _has_tests(node)]
        in_no_split = []
    labelled = [(draft.held, draft.label) for draft in drafts]
    labelled += [(held, str(node["name"].value)) for node, held in pairs]
    splits = _splits(labelled, found)
    tested = _only(splits, "test") or _only(splits, "validation")
    wanted = {"train": _only(splits, "train"), "test": tested, "all": set(splits)}
    kept = wanted[found.options.split] or set(splits)
    _report(labelled, kept, found)
    found.drafts[first_draft:] = [draft for draft in drafts if draft.held in kept]
    found.definitions[first_definition:] = [
        node for node, held in pairs if held in kept
    ] + in_no_split
    tested -= kept
    found.test_drafts += [draft for draft in drafts if draft.held in tested]
    found.test_definitions += [node for node, held in pairs if held in tested]


def _has_tests(definition: Node) -> bool:
    return "tests" in definition and bool(definition["tests"].value)


def _only_tests(definition: Node) -> bool:
    """Such an entry belongs to its domain, even in a file called `tests.yml`."""
    return "tests" in definition and definition.value.keys() == {"name", "tests"}


def _tests_as_examples(definition: Node) -> Node:
    kept = {
        key: value for key, value in definition.value.items() if key in ("name", "availability")
    }
    return Node(
        kept | {"examples": definition["tests"].texts()}, definition.locate, definition.steps
    )


def _splits(labelled: Labelled, found: Findings) -> dict[HeldOut | None, Split]:
    """`test_drive.yml` is a test split only if it shares a label with the training rows."""
    labels: dict[HeldOut | None, set[str | None]] = defaultdict(set)
    for held, label in labelled:
        labels[held].add(label)
    splits: dict[HeldOut | None, Split] = dict.fromkeys(labels, "train")
    for held in filter(None, splits):
        own = {label for label in labels[held] if not found.is_fallback(label)}
        if not (held.is_guess and own and own.isdisjoint(labels.get(None, ()))):
            splits[held] = held.split
    return splits


def _only(splits: dict[HeldOut | None, Split], wanted: Split) -> set[HeldOut | None]:
    return {held for held, split in splits.items() if split == wanted}


def _report(labelled: Labelled, kept: set[HeldOut | None], found: Findings) -> None:
    for held, count in Counter(held for held, _ in labelled).items():
        if held not in kept:
            split, name = held[:2] if held else ("training", "those in no other split")
            found.skip(f"examples of the {split} split", name, count)
        elif held and found.options.split == "train":
            warning = f"{held.name} looks like a {held.split} split, but is trained on."
            found.warnings.insert(0, warning)  # Only the first warnings are shown.
