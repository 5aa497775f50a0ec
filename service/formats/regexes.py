"""Rewriting another engine's regular expression, so that RE2 reads it as that engine does."""

import re
import unicodedata
from enum import Enum

from hotroute.model.text.unicode_patterns import UNICODE


class Engine(Enum):
    RE2 = "Dialogflow"
    PYTHON = "Rasa"
    DOTNET = "LUIS and CLU"
    JAVA = "Watson and Lex"
    JAVASCRIPT = "nlp.js and Botpress"


_ESCAPE = re.compile(
    r"""\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}
        |[uxNpP]\{[^}]*\}|[pP][A-Z]|x[0-9a-fA-F]{2}|c[A-Za-z]|[0-3][0-7]{2}|0[0-7]?|.)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)", re.DOTALL)
_FLAGS = re.compile(r"\(\?([a-zA-Z]*)(?:-([a-zA-Z]+))?([:)])")
_NAMED = re.compile(r"\(\?(?:P?<\w+>|'\w+')")
_COMMENT, _BLANK = re.compile(r"\(\?#[^)]*\)"), re.compile(r"\s+|#.*", re.ASCII)
_REPEAT = re.compile(r"[*+?]|\{\d+(?:,\d*)?\}")
_UP_TO = re.compile(r"\{,(\d*)\}")
_REFUSED_GROUPS = {
    ("(?=", "(?!"): "a look-ahead",
    ("(?<=", "(?<!"): "a look-behind",
    ("(?P=",): "a back-reference",
    ("(?>",): "an atomic group",
    ("(?(",): "a condition",
}
_POSIX = {"w": "word", "d": "digit", "s": "space"}
_JAVA_CLASSES = "Alpha Alnum Digit Lower Upper Punct Space Blank XDigit ASCII Graph Print Cntrl"
_BLOCKS = {
    "BasicLatin": (0x0, 0x7F),
    "Latin-1Supplement": (0x80, 0xFF),
    "LatinExtended-A": (0x100, 0x17F),
    "Greek": (0x370, 0x3FF),
    "Cyrillic": (0x400, 0x4FF),
    "Hebrew": (0x590, 0x5FF),
    "Arabic": (0x600, 0x6FF),
    "Devanagari": (0x900, 0x97F),
    "Thai": (0xE00, 0xE7F),
    "Hiragana": (0x3040, 0x309F),
    "Katakana": (0x30A0, 0x30FF),
    "CJKUnifiedIdeographs": (0x4E00, 0x9FFF),
    "HangulSyllables": (0xAC00, 0xD7AF),
}


def to_re2(pattern: str, engine: Engine) -> str:
    """Raises a ValueError that names what cannot be kept. RE2 may still refuse the result."""
    return pattern if engine is Engine.RE2 else _Rewriter(pattern, engine).rewritten()


def any_of(patterns: list[str]) -> str:
    flag = UNICODE if any(each.startswith(UNICODE) for each in patterns) else ""
    return flag + "|".join(f"(?:{each.removeprefix(UNICODE)})" for each in patterns)


def _refused(what: str) -> ValueError:
    return ValueError(f"has {what}, which RE2 lacks")


def _literal(character: str) -> str:
    is_plain = character.isalnum()
    return character if is_plain else rf"\x{{{ord(character):X}}}"


class _Rewriter:
    def __init__(self, pattern: str, engine: Engine) -> None:
        self._pattern, self._engine, self._at = pattern, engine, 0
        self._flags = [set[str]()]
        """Of each open group, those that RE2 lacks: `x` for verbose, and `a` for ASCII."""
        self._needs_unicode = False
        # Java's `\b` knows every script, though its `\w` does not.
        is_wide = not pattern.isascii() or bool(re.search(r"\\[upP]", pattern))
        self._only_edges = engine is Engine.JAVA and is_wide and r"\b" in pattern

    def rewritten(self) -> str:
        pieces = []
        while self._at < len(self._pattern):
            pieces.append(self._next())
        return UNICODE * self._needs_unicode + "".join(pieces)

    def _take(self, form: re.Pattern[str]) -> re.Match[str] | None:
        if found := form.match(self._pattern, self._at):
            self._at = found.end()
        return found

    def _skip(self, *texts: str) -> bool:
        found = next((text for text in texts if self._pattern.startswith(text, self._at)), "")
        self._at += len(found)
        return bool(found)

    def _character(self) -> str:
        self._at += 1
        return self._pattern[self._at - 1]

    def _next(self) -> str:
        if self._take(_COMMENT) or ("x" in self._flags[-1] and self._take(_BLANK)):
            return ""
        if self._engine is Engine.JAVA and (quoted := self._take(_QUOTED)):
            return "".join(map(_literal, quoted[1]))
        if escape := self._take(_ESCAPE):
            return self._escape(escape[0], in_set=False)
        up_to = self._take(_UP_TO) if self._engine is Engine.PYTHON else None
        if repeat := up_to or self._take(_REPEAT):
            if self._skip("+"):
                raise _refused("a possessive repeat")
            return f"{{0,{up_to[1]}}}" if up_to else repeat[0]
        if self._pattern[self._at] == "(":
            return self._group()
        if self._skip("["):
            return self._set()
        if (character := self._character()) == ")" and len(self._flags) > 1:
            self._flags.pop()
        return character

    def _group(self) -> str:
        for openings, what in _REFUSED_GROUPS.items():
            if self._skip(*openings):
                raise _refused(what)
        own = set(self._flags[-1])
        if not (flags := self._take(_FLAGS)):
            self._flags.append(own)
            return "(" if self._take(_NAMED) else self._character()
        on, off, end = flags[1], flags[2] or "", flags[3]
        own = (own | set(on)) - set(off) - ({"a"} if "u" in on else set())
        self._flags[-1:] = [own] if end == ")" else [self._flags[-1], own]
        on, off = (re.sub("[xaunUd]", "", letters) for letters in (on, off))
        kept = f"{on}-{off}" if off else on
        return f"(?{kept}{end}" if kept or end == ":" else ""

    def _set(self) -> str:
        engine, pieces = self._engine, ["[^" if self._skip("^") else "["]
        if engine is Engine.JAVASCRIPT and self._skip("]"):
            return "(?s:.)" if pieces == ["[^"] else r"\p{Cs}"
        while self._at < len(self._pattern):
            if len(pieces) > 1 and self._skip("]"):
                return "".join(pieces) + "]"
            if (engine is Engine.JAVA and self._skip("[", "&&")) or (
                engine is Engine.DOTNET and len(pieces) > 1 and self._skip("-[")
            ):
                raise _refused("a set of characters within another")
            if escape := self._take(_ESCAPE):
                pieces.append(self._escape(escape[0], in_set=True))
            else:
                character = self._character()
                pieces.append("\\" * (character in "[]") + character)
        return "".join(pieces)

    def _escape(self, escape: str, *, in_set: bool) -> str:
        engine, letter, rest = self._engine, escape[1], escape[2:]
        if letter in "wWdDsS":
            return self._class(letter, in_set)
        if letter in "bB" and not in_set:
            self._needs_unicode |= self._knows_every_script() or self._only_edges
            return escape
        if letter in "pP" and rest:
            return self._property(letter, rest.strip("{}"), in_set) or escape
        if (character := self._named_character(letter, rest, in_set)) is not None:
            return _literal(character)
        if letter in "123456789" or (letter == "k" and not in_set):
            raise _refused("a back-reference")
        if engine is Engine.JAVASCRIPT and letter.isalpha() and letter not in "fnrtvx":
            return letter
        if engine is Engine.JAVA and letter == "h":
            return r"\t\p{Zs}" if in_set else r"[\t\p{Zs}]"
        return r"\z" if letter == "Z" else escape

    def _named_character(self, letter: str, rest: str, in_set: bool) -> str | None:
        try:
            if letter in "uU" and rest:
                if "\\" in rest:
                    return bytes.fromhex(rest.replace(r"\u", "")).decode("utf-16-be")
                return chr(int(rest.strip("{}"), 16))
            if letter == "N" and rest:
                return unicodedata.lookup(rest[1:-1])[0]
        except (ValueError, KeyError, OverflowError):
            raise ValueError(f"has \\{letter}{rest[:40]}, which is no character") from None
        if letter == "c" and rest:
            return chr(ord(rest) % 32)
        if letter == "0" or (letter in "123" and rest):
            return chr(int(letter + rest, 8))
        if letter == "e" and self._engine in (Engine.DOTNET, Engine.JAVA):
            return "\x1b"
        return "\b" if letter == "b" and in_set else None if letter.isascii() else letter

    def _knows_every_script(self) -> bool:
        flags = self._flags[-1]
        if self._engine is Engine.JAVA:
            return "U" in flags
        return self._engine is not Engine.JAVASCRIPT and "a" not in flags

    def _class(self, letter: str, in_set: bool) -> str:
        if self._knows_every_script():
            self._needs_unicode = True
        elif self._only_edges or "a" in self._flags[-1]:
            named = f"[:{'^' * letter.isupper()}{_POSIX[letter.lower()]}:]"
            return named if in_set else f"[{named}]"
        elif self._engine is Engine.JAVASCRIPT and letter in ("s" if in_set else "sS"):
            return r"\s\pZ" if in_set else r"[\s\pZ]" if letter == "s" else r"[^\s\pZ]"
        return f"\\{letter}"

    def _property(self, letter: str, name: str, in_set: bool) -> str | None:
        """None where RE2 has the same name for it."""
        is_java, is_negated = self._engine is Engine.JAVA, letter == "P"
        if is_java and name in _JAVA_CLASSES.split():
            items = f"[:{'^' * is_negated}{name.lower()}:]"
        elif name[:2] == ("In" if is_java else "Is") and name[2:] in _BLOCKS:
            first, last = _BLOCKS[name[2:]]
            ranges = [(0, first - 1), (last + 1, 0x10FFFF)] if is_negated else [(first, last)]
            items = "".join(rf"\x{{{a:X}}}-\x{{{b:X}}}" for a, b in ranges if a <= b)
        else:
            short = re.sub(
                "^(?:Script=|sc=|General_Category=|gc=" + "|Is" * is_java + ")", "", name
            )
            short = {"Letter": "L", "Number": "N"}.get(short, short)
            return None if short == name else rf"\{letter}{{{short}}}"
        return items if in_set else f"[{items}]"
