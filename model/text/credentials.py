"""Finding keys, tokens, passwords and short codes, by their form or by the words around them.

It reads a text whose digits and punctuation are in their ASCII forms. Every pattern takes linear
time.
"""

import re
from collections.abc import Iterator

from hotroute.model.text.edits import Span
from hotroute.model.text.long_numbers import digit_count

_PASSWORD_NAMES = (
    "password|passwd|pwd|passphrase|passcode|passwort|kennwort|wachtwoord|contrase\u00f1a|senha"
    "|mot de passe|пароль|पासवर्ड|密码|密碼|パスワード|비밀번호"
)
_NAMED = re.compile(f"{_PASSWORD_NAMES}|pass|key|token|secret|bearer|authorization|://")
_CODE_NAMED = re.compile(
    "otp|cv[vc]|pin|2fa|code|c\u00f3digo|number|geheimzahl|ओटीपी|पिन|码|碼|コード|番号|번호|код"
)
_SHORTEST_TOKEN = 15

_FLAGS = re.IGNORECASE | re.VERBOSE
_START, _END = r"(?<![a-z\[])", r"(?![a-z])"  # The mask `[secret]` is no keyword.
_LINK = r"""(?:\ ?[:=>-]{1,2}|\ (?:is|was|to|as|ist|lautet|es|est|\u00e9|hai)(?![a-z]):?|'s
    |\ ?(?:是|为|為|は|는|은):?)"""
_ASIDE = r"(?:\ [a-z']{1,12}){0,4}?"  # As in "the code that I got is".

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----.*?(?:-----END [A-Z ]{0,40}-----|$)", re.S
)
_ISSUED = re.compile(
    r"""(?<![\w-])
        (?: eyJ[\w-]{8,}+(?:\.[\w-]++){1,4}
          | (?:AKIA|ASIA)[A-Z\d]{12,}+
          | (?:AIza|ya29\.|SG\.|github_pat_|glpat-|xox[a-z]-|xapp-|pypi-Ag|[spr]k[-_]
              |(?:gh[pousr]|hf|npm|gsk|whsec|shpat|dop)_)
            (?P<body>[\w-]{12,}+(?:\.[\w-]{12,}+)?) )""",
    re.VERBOSE | re.ASCII,
)
_IN_A_URL = re.compile(r"://[^\s:/@]{0,64}:([^\s/@\[]{1,128})@")
_LONG_TOKEN = re.compile(r"(?<![\w+/=-])[\w+/=-]{16,}+", re.ASCII)
_PLAIN_START = re.compile(r"(?:[a-z_-]{0,24}/|[A-Za-z_-]{1,32}=(?=[^=]))*")
_PIECE = re.compile(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++")
_SAYABLE = re.compile(r"(?=.*[aeiouy])(?!.*[^aeiouy]{4}).[a-z]{2,15}", re.IGNORECASE)
_UNBROKEN = re.compile(r"[A-Za-z\d]{16}")
_DIGIT_RUN = re.compile(r"\d+")

_VALUE = r"""\ ?(?:(?P<quote>["'`])(?P<quoted>[^"'`\n]{1,64})(?P=quote)
    |(?P<bare>[!-~\u00c0-\u052f]{1,128}+))"""
_PASSWORD = re.compile(
    rf"""{_START}(?:{_PASSWORD_NAMES.replace(" ", "[ ]")}|pass(?=[:=])){_END}["']?
         (?=(?P<link>{_LINK}|(?P<aside>{_ASIDE}){_LINK}|(?=\ )|(?<![a-z])){_VALUE})""",
    _FLAGS,
)
_KEY = re.compile(
    rf"""{_START}(?:(?:api|access|secret|private|licen[cs]e|auth)[ _-]?key|key(?==)|token|secret
                   |bearer|authorization:\ basic){_END}["']?
         (?P<link>{_LINK})?\ ?["'`]?(?P<value>[a-z\d][a-z\d_+/=.~-]{{7,}}+)""",
    _FLAGS,
)
_CODE_NAME = rf"""{_START}(?:otp|totp|cvv2?|cvc2?|m?pin|passcode|2fa|ओटीपी|पिन
    |(?:verification|security|one[ -]time|auth\w{{0,10}}|login|access|sms|secret|recovery|backup
       |confirmation|activation|door)\ (?:code|number)
    |(?:my|the|your)\ code(?=:|{_ASIDE}\ (?:is|was)\b)
    |(?:(?<![a-z]\ )|(?<=\bthe\ )|(?<=\bgot\ )|(?<=\buse\ ))code(?=(?::|\ is)?\ \d{{6}}\b)
    |(?:sicherheits|best\u00e4tigungs)code|geheimzahl
    |c\u00f3digo\ de\ (?:verifica|segur)\w{{2,6}}|code\ de\ (?:v\u00e9rification|s\u00e9curit\u00e9)
    |验证码|驗證碼|認証コード|確認コード|暗証番号|인증번호|код\ подтверждения){_END}"""
_DIGITS = r"\d(?:[ -]?\d){2,7}(?![.,:/ -]?\d|[a-z])"
_CODE = re.compile(
    rf"""{_CODE_NAME}(?:\ ?(?:code|number|no\b\.?))?["']?
         (?:(?:{_ASIDE}(?:{_LINK}|\ from))?[ ,#("']{{0,3}})
         (?P<code>{_DIGITS}|(?=[a-z]{{0,7}}\d[a-z]{{0,6}}\d)[a-z\d]{{5,8}}(?![a-z\d]))
         (?:\ to\ (?P<next>{_DIGITS}))?
       | (?<![\w.,:/-])(?P<first>\d{{3,8}})
         \ is\ (?:my|your|the)\ (?:[a-z]{{1,12}}\ )?{_CODE_NAME}(?:\ code)?""",
    _FLAGS,
)
_ORDINARY = re.compile(r"[^\W\d_]+(?:[-'/][^\W\d_]+)*|\d{1,3}(?:[a-z]{1,5}|[-/.:]\d\d?)?|\W*")
_STATE = re.compile(
    r".{1,4}|.*(?:ed|ing|ble|ly|ive|ent|ect|own|less|ary|ate|ure|ful|tion|valid)"
    r"|wrong|right|short|strong|simple|blank|empty|stuck|reset|change|login|again|please|today"
    r"|there|where|which|error|issue|problem|forgot|unsafe|case|access|account|email|unlock"
    r"|forgotten|stolen|broken|hidden|taken|given|longer|shorter|stronger|better|never|either"
    r"|falsch|incorrect[ao]|\w*gelaufen|expir\w+",
    re.IGNORECASE,
)
_SENTENCE_END = ".,;:?)\"'"


def may_hold_credentials(text: str) -> bool:
    return _has_long_token(text) or bool(_NAMED.search(text.lower()))


def _has_long_token(text: str) -> bool:
    return max(map(len, text.split()), default=0) >= _SHORTEST_TOKEN


def credentials(text: str) -> Iterator[Span]:
    """Keys, tokens and passwords. The spans may overlap."""
    if _has_long_token(text):
        yield from _by_form(text)
    if _NAMED.search(text.lower()):
        yield from _by_name(text)


def _by_form(text: str) -> Iterator[Span]:
    for token in _LONG_TOKEN.finditer(text):
        plain = _PLAIN_START.match(text, *token.span())
        if plain and _is_random(text[plain.end() : token.end()]):
            yield plain.end(), token.end()
    for found in _ISSUED.finditer(text):
        body = found["body"]  # `sk-learn-tutorial` is made of words.
        if not (body and body.islower()) or _DIGIT_RUN.search(body) or _UNBROKEN.search(body):
            yield found.span()


def _by_name(text: str) -> Iterator[Span]:
    yield from (found.span() for found in _PRIVATE_KEY.finditer(text))
    yield from (found.span(1) for found in _IN_A_URL.finditer(text))
    for found in _KEY.finditer(text):
        value, link = found["value"].rstrip("."), found["link"]
        is_given = link and len(value) >= 12 and value.isalpha() and not _STATE.fullmatch(value)
        is_set = link == "=" and not found[0].lower().startswith("key=")
        if is_given or is_set or _DIGIT_RUN.search(value):
            yield found.start("value"), found.start("value") + len(value)
    yield from filter(None, map(_password, _PASSWORD.finditer(text)))


def short_codes(text: str) -> Iterator[Span]:
    """As in "OTP 482913". In India, a "pin code" of six digits is a postcode."""
    for found in _CODE.finditer(text) if _CODE_NAMED.search(text.lower()) else ():
        is_postal = "pincode" in found[0].lower().replace(" ", "")
        for group in filter(found.group, ("first", "code", "next")):
            if not (is_postal and digit_count(found[group]) == 6):
                yield found.span(group)


def _is_random(token: str) -> bool:
    """An identifier such as `listS3BucketsV2` is mostly made of words that can be said."""
    mixed = not (token.islower() or token.isupper())
    if not (_UNBROKEN.search(token) or (mixed and len(token) >= 32)):
        return False
    pieces, numbers = _PIECE.findall(token), len(_DIGIT_RUN.findall(token))
    if numbers >= 4 and token.isalnum() and not mixed:
        return True
    changes_often = numbers >= 3 or (mixed and 18 <= len(token) <= 3.5 * len(pieces))
    words = (piece for piece in pieces if len(piece) <= 16 and not piece.isupper())
    said = sum(len(word) for word in words if _SAYABLE.fullmatch(word))
    return changes_often and 2 * said < sum(map(len, pieces))


def _password(found: re.Match[str]) -> Span | None:
    """The words "my password is wrong" give none away, and "my password is swordfish" does."""
    if found["quoted"]:
        return None if found["quoted"].startswith("[") else found.span("quoted")
    value, start = found["bare"].rstrip(_SENTENCE_END), found.start("bare")
    word, end = value.rstrip("!").lstrip("(\"'"), start + len(value)
    if value.startswith(("[", "http")):
        return None
    if not _ORDINARY.fullmatch(word) or (word.isalpha() and not _has_one_case(word[1:])):
        return start, end
    is_last = found.end("bare") > end or found.string[end : end + 5] in ("", " and ")
    is_last = is_last or found.string[end] == "\n"
    is_stated = found["link"].strip() not in ("", "to", "as", "-") and not found["aside"]
    is_word = word.isalpha() and not _STATE.fullmatch(word)
    is_set = word and found["link"] == "=" and not found.string[start - 1].isspace()
    return (start, end) if is_set or (is_word and is_stated and is_last) else None


def _has_one_case(word: str) -> bool:
    return word in (word.lower(), word.upper())
