"""An imported pattern finds what its own engine finds."""

import random
import re

import pytest

from hotroute.model.text.patterns import Pattern, compile_pattern
from hotroute.service.formats.regexes import Engine, to_re2

PYTHON, DOTNET, JAVA, JAVASCRIPT = Engine.PYTHON, Engine.DOTNET, Engine.JAVA, Engine.JAVASCRIPT


def found(pattern, text):
    return [text[a:b] for a, b in Pattern(pattern).find(text, (0, len(text)))]


@pytest.mark.parametrize(
    ("engine", "pattern", "text", "wanted"),
    [
        (PYTHON, r"(?i)\w+straße", "zur Mühlenstraße 5", ["Mühlenstraße"]),
        (PYTHON, r"\b[а-я]+-\d+\b", "мой заказ-123, да", ["заказ-123"]),  # noqa: RUF001
        (PYTHON, r"\d{,4}", "a long way in " * 20 + "1234 and 12345", ["1234"]),
        (PYTHON, r"[\u4e00-\u9fa5]+", "to 北京 now", ["北京"]),
        (PYTHON, r"\d{3}", "رقم ١٢٣", ["١٢٣"]),
        (PYTHON, r"\w{3,200}@\w{3,200}", "an jürgen@büro", ["jürgen@büro"]),
        (PYTHON, r"\w+", "नमस्ते", ["नमस्ते"]),
        (PYTHON, r"(?a)\w+", "Köln Bonn", ["Bonn"]),
        (PYTHON, "(?x) (?P<é>\\d+) \\N{EURO SIGN}  # a price\n\\Z", "1€ or 2€", ["2€"]),
        (DOTNET, r"(?'n'\p{IsCyrillic}+)\s\w+", "в\u00a0Köln", ["в\u00a0Köln"]),
        (DOTNET, r"a{,2}", "aa a{,2}", ["a{,2}"]),
        (JAVA, r"\p{Alpha}+\Q.+\E\w", "ab.+c ab.+é", ["ab.+c"]),
        (JAVA, r"\bé\w\b", "éa éé", ["éa"]),
        (JAVASCRIPT, r"\w+\s\ud83d\ude00[^]\/", "ok\u00a0😀\n/", ["ok\u00a0😀\n/"]),
        (Engine.RE2, r"\w+", "Köln Bonn", ["Bonn"]),
    ],
)
def test_a_pattern_keeps_its_meaning(engine, pattern, text, wanted):
    assert found(to_re2(pattern, engine), text) == wanted


def test_random_patterns_match_what_python_matches():
    atoms = r"\w \W \d \D \s \S . a ü \u044f [\w-] [^\W\d] [^\s1] [a-ü\d] []a] [[:a] \. (a|ü\b)"
    edges, repeats = (r"\b", "^", "$", r"\Z"), ("", "", "+", "*?", "{,2}", "{2}")
    chance, matched = random.Random(0), 0
    for _ in range(300):
        pieces = [chance.choice(atoms.split()) + chance.choice(repeats) for _ in range(2)]
        pieces.insert(chance.randrange(3), chance.choice(edges))
        source = chance.choice(("", "(?i)")) + "".join(pieces)
        ours, theirs = Pattern(to_re2(source, PYTHON)), re.compile(source.replace("[[", r"[\["))
        for _ in range(30):
            text = "".join(chance.choices("aAüÜя1٣_ -.]:北", k=chance.randint(1, 3)))
            assert ours.matches(text) == bool(theirs.fullmatch(text)), (source, text)
            matched += ours.matches(text)
    assert matched > 300


@pytest.mark.parametrize(
    ("engine", "pattern", "cause"),
    [
        (PYTHON, r"\d(?!x)", "a look-ahead"),
        (PYTHON, r"(a)\12", "a back-reference"),
        (PYTHON, r"a++", "a possessive repeat"),
        (PYTHON, r"\N{NO SUCH}", "no character"),
        (PYTHON, r"\d{2000}", "at most 1,000"),
        (PYTHON, r"[a", "missing ]"),
        (DOTNET, r"[a-z-[aeiou]]", "within another"),
        (JAVA, r"[a-z&&[^b]]", "within another"),
        (Engine.RE2, r"\u4e00", r"\x{4e00}"),
        (Engine.RE2, r"(?iu)a", "(?u) must come first"),
    ],
)
def test_what_cannot_be_kept_is_named(engine, pattern, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        compile_pattern(to_re2(pattern, engine))


def test_a_rasa_file_gives_its_patterns_pythons_meaning(read):
    text = "## intent:go\n- zur Mühlenstraße\n## regex:street\n- \\w+straße\n- platz [0-9]{,2}\n"
    pattern = read("nlu.md", text).domains["go"]["slot_types"]["street"]["pattern"]
    assert found(pattern, "Mühlenstraße am Platz 12") == ["Mühlenstraße", "Platz 12"]
