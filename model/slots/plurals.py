"""The singulars that a word may have, by the regular endings of its language."""

import re

from hotroute.model.text.small_words import FUNCTION_WORDS, word_set

# For each language, a plural's form and what replaces it. Accents have been removed. An ending
# that also makes other words, as the German "-en" of "Eisen" and "weinen" does, is left out.
_RULES = {
    "en": (
        (r"(.{2,}[^s])s", r"\1"),
        (r"(.+(?:s|x|z|ch|sh)|.{3,}o)es", r"\1"),
        (r"(.+[^aeiou])ies", r"\1y"),
        (r"(.*(?:loa|lea|hal|cal|shel|wol|scar|thie))ves", r"\1f"),
        (r"(.*(?:kni|wi))ves", r"\1fe"),
        (r"(.*(?:wo|sales|police|fire|business))men|()men", r"\1man"),
        (r"(.*child)ren", r"\1"),
        (r"people", "person"),
        (r"mice", "mouse"),
        (r"(f)ee(t)|(t)ee(th)|(g)ee(se)", r"\1\3\5oo\2\4\6"),
    ),
    "de": (
        (r"(.{2,}[aiouy]|.{4,}[^se])s", r"\1"),
        (r"(.{3,}(?:e|el))n", r"\1"),
        (r"(.{2,}(?:ung|heit|keit|ion|schaft|ei|tur))en", r"\1"),
        (r"(.{4,}[^aeiou])e", r"\1"),
        (r"(.*(?:pizz|firm|them|vill))en", r"\1a"),
    ),
    "es": ((r"(.{2,}[aeiou])s", r"\1"), (r"(.{2,}[dlnrsy])es", r"\1"), (r"(.{2,})ces", r"\1z")),
    "pt": (
        (r"(.{2,}[aeiou])s", r"\1"),
        (r"(.{2,}[rsz])es", r"\1"),
        (r"(.{2,})[ao]es", r"\1ao"),
        (r"(.{2,}[aeou])is", r"\1l"),
        (r"(.{2,})ns", r"\1m"),
    ),
    "fr": ((r"(.{3,}[^s])s", r"\1"), (r"(.+(?:au|eu|ou))x", r"\1"), (r"(.{3,})aux", r"\1al")),
    "it": ((r"(.{4,}?)h?i", r"\1o"), (r"(.{4,})i", r"\1e"), (r"(.{4,}?)h?e", r"\1a")),
    "nl": ((r"(.{2,}(?:e|el|em|en|er))s", r"\1"), (r"(.{2,}(?:ing|ij))en", r"\1")),
}
_COMPILED = {
    language: [(re.compile(plural), singular) for plural, singular in rules]
    for language, rules in _RULES.items()
}
_NO_PLURALS = FUNCTION_WORDS | word_set(
    """news goods means thanks cheers regards always sometimes perhaps besides series species lens
    canvas odds customs premises physics politics economics lets whats thats hers ours yours"""
)


def singulars(word: str, language: str) -> list[str]:
    """`word` is in lower case, and has no accents. Most of the results are no words."""
    if language == "en" and word in _NO_PLURALS:
        return []
    found = ((form.fullmatch(word), singular) for form, singular in _COMPILED.get(language, ()))
    return [match.expand(singular) for match, singular in found if match]
