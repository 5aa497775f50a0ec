"""The `.lu` files of Bot Framework and LUIS."""

import re

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.glossary import IGNORE_CASE
from hotroute.service.formats.readers.luis_markup import add_utterance
from hotroute.service.formats.regexes import Engine
from hotroute.service.formats.sources import Source

Line = tuple[str, str]
"""A line's location, for messages, and its text."""

_LINK = re.compile(r"\[[^\[\]]*\]\([^()|./*#]*[./*#][^()|]*\)")
_ENTITY = re.compile(r"""@\s*([^\s=]+)\s*("[^"]*"|'[^']*'|[^\s=(]*)""")
_OLD_LIST = re.compile(r"\$([^:]+):(.+)=")
_OLD_OTHER = re.compile(r"\$([^:]+):(.+)")


def read_lu(source: Source, found: Findings) -> None:
    kinds: dict[str, str] = {}
    for (where, head), items in _sections(source, found):
        if re.match(r"#+\s*\?", head):
            found.skip("questions and answers of QnA Maker", head.lstrip("#? "))
        elif head.startswith("#"):
            label = head.lstrip("#").strip()
            found.declared.append(label)
            for place, text in items:
                add_utterance(place, label, text, found)
        elif old := _OLD_LIST.fullmatch(head):
            synonyms = (word for _, text in items for word in _words(text))
            found.glossary.add(where, old[1].strip(), old[2].strip(), synonyms, listed=True)
        elif entity := _ENTITY.match(head):
            # `@ KIND NAME` declares an entity, and a later `@ NAME =` may define it.
            kind, name = entity[1].lower(), entity[2].strip("'\"")
            kind, name = (kinds[entity[1]], entity[1]) if entity[1] in kinds else (kind, name)
            kinds[name] = kind
            _read_entity(kind, name, [(where, head.partition("=")[2].strip()), *items], found)
        elif (old := _OLD_OTHER.fullmatch(head)) and old[1].strip().lower() == "prebuilt":
            found.add_built_in(name := "".join(old[2].split()[:1]), name)
        elif old and old[2].strip().startswith("/"):
            _read_entity("regex", old[1].strip(), [(where, old[2].strip())], found)
        elif items:
            found.skip("entity definitions that give no values", where)


def _sections(source: Source, found: Findings) -> list[tuple[Line, list[Line]]]:
    """Each heading or definition, with the list items under it."""
    sections: list[tuple[Line, list[Line]]] = []
    fenced = False
    for number, line in source.lines():
        where = source.line(number)
        if line.startswith("```") and sections:
            fenced = not fenced
        elif fenced or line.startswith((">", "**Filters")):
            continue
        elif _LINK.fullmatch(line.lstrip("-+* ")):
            found.skip("links to other files, which are read only if you name them", line)
        elif line[0] in "#@$":
            sections.append(((where, line), []))
        elif line[0] in "-+*" and sections:
            sections[-1][1].append((where, line[1:].strip()))
        else:
            remedy = "an intent starts with '#', and each example under it with '-'"
            raise FileError(where, f"cannot read {excerpt(line)}; {remedy}")
    return sections


def _read_entity(kind: str, name: str, lines: list[Line], found: Findings) -> None:
    """`lines` are what follows its `=`, and the items under it."""
    if kind == "list":
        _read_list(name, lines[1:], found)
    elif kind == "regex":
        for where, text in lines:
            pattern = IGNORE_CASE + text.removeprefix("/").removesuffix("/")
            found.glossary.add_pattern(where, name, pattern, Engine.DOTNET, everywhere=True)
    elif kind == "prebuilt":
        found.add_built_in(name, name)
    elif kind == "phraselist":
        found.skip("phrase lists", name)


def _read_list(entity: str, items: list[Line], found: Findings) -> None:
    """A line that ends in a colon is a value, and the lines below it are its synonyms."""
    values: list[tuple[Line, list[str]]] = []
    for where, text in items:
        if text.endswith(":"):
            values.append(((where, text[:-1]), []))
        elif values:
            values[-1][1].append(text)
        else:
            for word in _words(text):
                found.glossary.add(where, entity, word, listed=True)
    for (where, value), lines in values:
        synonyms = (word for text in lines for word in _words(text))
        found.glossary.add(where, entity, value, synonyms, listed=True)


def _words(text: str) -> list[str]:
    return [word.strip() for word in re.split("[,;]", text) if word.strip()]


LU = Reader("LUIS", lambda source: source.suffix == ".lu", read_lu)
