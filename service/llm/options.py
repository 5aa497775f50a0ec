"""Checking the `--llm-` settings, before anything slow starts. No error quotes the URL or key."""

from urllib.parse import urlsplit

from hotroute.service.errors import Invalid
from hotroute.service.settings import Settings

_PATH = "/chat/completions"
_LONGEST_INSTRUCTIONS = 32 << 10


def check_llm_settings(settings: Settings) -> None:
    if not settings.llm_url:
        for name in ("llm_model", "llm_calls_per_minute", "llm_instructions"):
            if getattr(settings, name):
                raise Invalid(f"--{name.replace('_', '-')} needs --llm-url, the model's address.")
        return
    completions_url(settings)
    if not (settings.llm_model or "").strip():
        raise Invalid("--llm-url needs --llm-model: the name by which that server knows the model.")
    if not all("!" <= character <= "~" for character in key_of(settings)):
        raise Invalid("HOTROUTE_LLM_KEY holds a space or a character that no HTTP header may hold.")
    read_instructions(settings)


def key_of(settings: Settings) -> str:
    return settings.llm_key.get_secret_value().strip() if settings.llm_key else ""


def completions_url(settings: Settings) -> str:
    """The base URL's query stays, as in Azure's `?api-version=`."""
    given = settings.llm_url.get_secret_value().strip() if settings.llm_url else ""
    try:
        url = urlsplit(given)
        is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        (url.hostname or "").encode("idna")
    except ValueError:
        is_valid = False
    if not (is_valid and given.isprintable() and " " not in given):
        raise Invalid("--llm-url should be a base URL, such as http://localhost:11434/v1.")
    if "@" in url.netloc:
        raise Invalid("--llm-url holds a user or a password. Put the key in HOTROUTE_LLM_KEY.")
    return url._replace(path=url.path.rstrip("/").removesuffix(_PATH) + _PATH, fragment="").geturl()


def read_instructions(settings: Settings) -> str:
    if not (path := settings.llm_instructions):
        return ""
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(_LONGEST_INSTRUCTIONS + 1)
        if len(content) <= _LONGEST_INSTRUCTIONS:
            return content.decode("utf-8-sig").strip()
        problem = f"it is over {_LONGEST_INSTRUCTIONS:,} bytes, and every call would send it"
    except OSError as error:
        problem = str(error.strerror)
    except UnicodeDecodeError:
        problem = "it is not text in UTF-8"
    raise Invalid(f"--llm-instructions: cannot use {path}: {problem}.")
