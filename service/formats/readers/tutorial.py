"""The `intents.json` of chatbot tutorials: `{"intents": [{"tag", "patterns", "responses"}]}`."""

from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.nodes import Node

_SHAPES = (("tag", "patterns"), ("intent", "patterns"), ("intent", "text"))


def _shape(document: Node) -> tuple[str, str] | None:
    """The keys of the label and of the examples."""
    first = document.unwrapped("intents").first()
    fits = ((a, b) for a, b in _SHAPES if a in first and isinstance(first[b].value, list))
    return next(fits, None)


def _read(document: Node, found: Findings) -> None:
    label_key, examples_key = _shape(document) or _SHAPES[0]
    for intent in document.unwrapped("intents"):
        label, patterns = intent[label_key].text(), intent[examples_key]
        found.declared.append(label)
        for pattern in [patterns] if isinstance(patterns.value, str) else patterns:
            found.add_plain(pattern, label, pattern.text())
        for key, value in intent.entries():
            if key == "responses" and value.value:
                found.skip("responses", label)
            elif key not in (label_key, examples_key) and value.value not in (None, "", [], [""]):
                found.skip("sections that hold no examples", key)


TUTORIAL = Reader("intents.json with tags and patterns", lambda d: _shape(d) is not None, _read)
