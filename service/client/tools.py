"""The best tools for a request, in the shape that a language model's SDK takes."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any, Literal

from hotroute.model.schema.tool_arguments import ToolArguments
from hotroute.service.client.errors import ClientError
from hotroute.service.client.replies import Answer

Shape = Literal["openai", "openai-responses", "anthropic"]

_LONGEST_NAME = 64
_PLAIN = re.compile(r"[A-Za-z0-9_-]+")


class Tools(list[dict[str, Any]]):
    """Pass it as the SDK's `tools`. It remembers the request, so that a use can be reported."""

    def __init__(self, request: Mapping[str, Any], answer: Answer, shape: Shape) -> None:
        self.request, self.answer = request, answer
        self.used: list[str] = []
        """The domains that have been reported as called."""
        self._domains = {model_name(each.domain): each.domain for each in answer.candidates}
        self._arguments = {each.domain: ToolArguments(each.metadata) for each in answer.candidates}
        super().__init__(
            _shaped(shape, each.domain, each.description or "", self._arguments[each.domain].schema)
            for each in answer.candidates
        )

    def domain_of(self, name: str) -> str:
        """From the name that the model called to the domain's, such as `github/create_issue`."""
        if name not in self._domains and name not in self._domains.values():
            raise ClientError(f"{name!r} is not among these tools: {', '.join(self._domains)}")
        return self._domains.get(name, name)

    def arguments_of(self, name: str, arguments: Mapping[str, Any] | str) -> dict[str, Any]:
        """The model's arguments, under the tool's own names. OpenAI gives them as JSON text."""
        own = self._arguments[self.domain_of(name)]
        try:
            given = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
        except ValueError as error:
            raise ClientError(f"The arguments for {name!r} are not JSON: {error}") from None
        if not isinstance(given, Mapping):
            raise ClientError(f"The arguments for {name!r} are not a JSON object.")
        return own.restore(given)


def model_name(domain: str) -> str:
    """Both SDKs allow up to 64 letters, digits, `_` and `-`. No two domains get the same."""
    name = domain.replace("/", "__")
    if _PLAIN.fullmatch(name) and len(name) <= _LONGEST_NAME and name.replace("__", "/") == domain:
        return name
    digest = hashlib.sha256(domain.encode()).hexdigest()[:8]
    return "_".join([*_PLAIN.findall(name), digest])[-_LONGEST_NAME:]


def _shaped(shape: Shape, domain: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
    named = {"name": model_name(domain), "description": description}
    if shape == "anthropic":
        return named | {"input_schema": schema}
    if shape == "openai":
        return {"type": "function", "function": named | {"parameters": schema}}
    if shape == "openai-responses":
        return {"type": "function", **named, "parameters": schema, "strict": False}
    raise ValueError(f"shape is {shape!r}; use 'openai', 'openai-responses' or 'anthropic'")
