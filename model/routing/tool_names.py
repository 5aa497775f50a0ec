"""Finding the exact names of tools in a request."""

import re
from collections import defaultdict
from collections.abc import Iterable

_TOKEN = re.compile(r"""[^\s,;`"'()\[\]]+""")
_IDENTIFIER = re.compile(r"\w[_/]+\w|^[a-z]+[A-Z][a-z]")


class ToolNames:
    """`github/get_me` is also found as `github__get_me` and as `get_me`."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_form = defaultdict[str, list[str]](list)
        for name in names:
            for form in {name, name.replace("/", "__"), name.rpartition("/")[2]}:
                self._by_form[form].append(name)

    def named_in(self, text: str) -> list[list[str]]:
        """For each name in the text, its tools. A plain word counts only among names alone."""
        if not self._by_form:
            return []
        tokens = [token.rstrip(".?!:") for token in _TOKEN.findall(text)]
        if text.strip() in self._by_form:
            tokens = [text.strip()]
        if not all(token in self._by_form for token in tokens):
            tokens = [t for t in tokens if t in self._by_form and _IDENTIFIER.search(t)]
        return [self._by_form[token] for token in dict.fromkeys(tokens)]
