"""Taking the secrets of a server's entry out of what is printed or stored."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

_HIDDEN = "<hidden>"
_SECRET_NAME = re.compile(r"key|token|secret|pass|auth|credential|cookie|(\b|_)pat\b", re.I)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_URL_PARAMETER = re.compile(r"[?&]([^=&\s]+)=([^&#\s]+)")
_SCHEME = re.compile(r"^(bearer|basic|token) +", re.I)
_SHORTEST_IN_ERRORS = 4
_SHORTEST_IN_DATA = 8  # A shorter one, such as USE_AUTH=true, is likely to be a word as well.


class Secrets:
    """`values` are the entry's variables and headers, and `flags` its arguments, by name."""

    def __init__(
        self, values: Sequence[tuple[str, str]], flags: Sequence[tuple[str, str]], url: str
    ) -> None:
        named = [*values, *flags]
        for text in (url, *(part for pair in (*values, *flags) for part in pair)):
            named += _URL_PARAMETER.findall(text)
            named += [("password", each) for each in _URL_PASSWORD.findall(text)]
        secrets = [value for name, value in named if _SECRET_NAME.search(name)]
        self._in_data = _pattern(secrets, _SHORTEST_IN_DATA)
        self._in_errors = _pattern([*secrets, url, *(v for _, v in values)], _SHORTEST_IN_ERRORS)

    def out_of_error(self, text: str) -> str:
        """Hides every variable and header, since any of them may be a secret."""
        return self._in_errors.sub(_HIDDEN, text)

    def out_of_data(self, value: Any) -> Any:
        """Hides, in a JSON value, only those that are named like secrets."""
        if isinstance(value, dict):
            return {key: self.out_of_data(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.out_of_data(each) for each in value]
        return self._in_data.sub(_HIDDEN, value) if isinstance(value, str) else value


def _pattern(values: Iterable[str], shortest: int) -> re.Pattern[str]:
    lines = {_SCHEME.sub("", line.strip()) for value in values for line in value.splitlines()}
    longest_first = sorted((each for each in lines if len(each) >= shortest), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
