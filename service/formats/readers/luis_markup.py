"""The markup of LUIS: `{@city=Oslo}` labels, and patterns such as `[please] (go|fly) to {city}`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import PhrasePart, Span, is_spaced, slot_name

MAX_WORDINGS = 4
"""A pattern with optional words or alternatives gives at most this many examples."""
_MAX_DEPTH = 10

_LABEL_START = re.compile(r"(?<!\\)\{[^{}=]*=")
_LABEL_TOKEN = re.compile(r"\\[\\{}\[\]()|^]|\{[^{}=]*=\s*|\}|[^\\{}]+|.", re.DOTALL)
_PATTERN_TOKEN = re.compile(r"\\[\\{}\[\]()|^]|\{[^{}]*\}|[^\\{}\[\]()|^]+|.", re.DOTALL)
_PATTERN_SIGN = re.compile(r"(?<!\\)(?:[{}\[]|\([^()|]*\|)")
_EDGE = PhrasePart("")
"""Where a group starts or ends. LUIS matches whole words, so a word ends there too."""
_ENDINGS = ("s", "es", "e", "d", "ed", "ing", "n", "en")


def add_utterance(where: str, label: str, text: str, found: Findings) -> None:
    """A line of a `.lu` file, which is a pattern if it has pattern syntax and no labels."""
    if not _LABEL_START.search(text) and _PATTERN_SIGN.search(text):
        add_pattern(where, label, text, found)
        return
    plain: list[str] = []
    spans: list[Span] = []
    opened: list[tuple[int, str]] = []
    for token in _LABEL_TOKEN.findall(text):
        if _LABEL_START.match(token):
            opened.append((len(plain), token.rstrip()[1:-1]))
        elif token == "}" and opened:
            start, name = opened.pop()
            while len(plain) > start and plain[-1].isspace():
                plain.pop()
            spans.append(Span(start, len(plain), *_entity_and_role(name)))
        elif token in "{}":
            raise _unpaired(where, text)
        else:
            plain += _unescaped(token)
    if opened:
        raise _unpaired(where, text)
    found.add(where, label, found.cut(where, "".join(plain), spans))


@dataclass
class _Group:
    closer: str
    branches: list[list["PhrasePart | _Group"]] = field(default_factory=lambda: [[]])


def add_pattern(where: Node | str, label: str, text: str, found: Findings) -> None:
    pattern = _parse(where, text)
    wordings = (_merge_plain(_spaced(_wording(pattern, turn))) for turn in range(MAX_WORDINGS))
    for parts in dict.fromkeys(wordings):
        found.add(where, label, parts)


def _parse(where: Node | str, text: str) -> _Group:
    stack = [_Group("")]
    for token in _PATTERN_TOKEN.findall(text):
        branch = stack[-1].branches[-1]
        if token in "[(" and len(stack) <= _MAX_DEPTH:
            stack.append(_Group("]" if token == "[" else ")"))
            branch.append(stack[-1])
        elif token == stack[-1].closer:
            closed = stack.pop()
            if token == "]":
                closed.branches.append([])
        elif token == "|":
            stack[-1].branches.append([])
        elif token in tuple("[](){}"):
            raise _unpaired(where, text)
        elif token.startswith("{"):
            entity, role = _entity_and_role(token[1:-1])
            branch.append(PhrasePart(None, slot_name(entity, role), entity))
        elif token != "^":
            branch.append(PhrasePart(_unescaped(token)))
    if len(stack) > 1:
        raise _unpaired(where, text)
    return stack[0]


def _wording(group: _Group, turn: int) -> Iterator[PhrasePart]:
    for item in group.branches[turn % len(group.branches)]:
        if isinstance(item, PhrasePart):
            yield item
        else:
            yield from (_EDGE, *_wording(item, turn), _EDGE)


def _spaced(parts: Iterable[PhrasePart]) -> list[PhrasePart]:
    """`[can]you` is two words, but `ticket[s]` is one."""
    spaced: list[PhrasePart] = []
    at_edge = False
    for part in parts:
        if part is not _EDGE:
            joined = spaced and _is_word(spaced[-1], -1) and _is_word(part, 0)
            if at_edge and joined and part.text not in _ENDINGS:
                spaced.append(PhrasePart(" "))
            spaced.append(part)
        at_edge = part is _EDGE
    return spaced


def _is_word(part: PhrasePart, end: int) -> bool:
    return part.text is None or is_spaced(part.text[end])


def _merge_plain(parts: list[PhrasePart]) -> tuple[PhrasePart, ...]:
    """Joins adjacent plain parts, and collapses the spaces that omitted words leave."""
    merged: list[PhrasePart] = []
    for is_blank, run in groupby(parts, lambda part: part.text is None):
        alike = list(run)
        plain = "".join(part.text or "" for part in alike)
        merged += alike if is_blank else [PhrasePart(re.sub(" +", " ", plain))]
    return tuple(merged)


def _entity_and_role(name: str) -> tuple[str, str]:
    # Two colons join the levels of a hierarchical entity; one comes before a role.
    entity, *role = re.split(r"(?<!:):(?!:)", name.strip().lstrip("@"), maxsplit=1)
    return entity.strip(" '\""), "".join(role).strip()


def _unescaped(token: str) -> str:
    return token[1] if len(token) == 2 and token[0] == "\\" else token


def _unpaired(where: Node | str, text: str) -> FileError:
    remedy = "close them, or put a backslash before one that is plain text"
    return FileError(where, f"the brackets in {excerpt(text)} do not pair up; {remedy}")
