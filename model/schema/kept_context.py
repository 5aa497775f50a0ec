"""A query's context, in the form that is logged, reviewed and shown to a language model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from hotroute.model.schema.query import Context


@dataclass(frozen=True, slots=True)
class KeptContext:
    """This is a stored format.

    It has no slots. A value such as "hunter2" cannot be masked without the sentence around it.
    """

    domain: str
    utterance: str | None = None
    bot: str | None = None

    @classmethod
    def of(cls, context: Context) -> Self:
        return cls(context.domain, context.utterance, context.bot)

    def texts(self) -> list[str]:
        return [text for text in (self.utterance, self.bot) if text]

    def edited(self, edit: Callable[[str], str]) -> Self:
        """With each text masked or shortened by `edit`. A blank one is left out."""
        utterance, bot = (edit(t) if t and t.strip() else None for t in (self.utterance, self.bot))
        return replace(self, utterance=utterance, bot=bot)

    def renamed(self, name: str | None) -> Self | None:
        """None where its domain is gone."""
        return replace(self, domain=name) if name else None

    def for_query(self) -> Context:
        return Context.model_construct(domain=self.domain, utterance=self.utterance, bot=self.bot)
