"""Labelled conversations, and the figures of following them.

The figures' field names are those of `hotroute evaluate --json` on a file of conversations.
"""

from dataclasses import dataclass

from hotroute.model.schema.query import Query


@dataclass(frozen=True)
class LabelledTurn:
    where: str
    """Its place in the file, for messages."""
    query: Query
    bot: str | None
    """What the bot said just before it."""
    label: str | None
    """None is a stray."""
    is_scored: bool = True


@dataclass(frozen=True)
class TurnFigures:
    """The shares that are right. Each is None where there is no such turn."""

    turns: int
    with_context: float | None
    alone: float | None


@dataclass(frozen=True)
class WrongTurn:
    where: str
    utterance: str
    context: str | None
    label: str | None
    answer: str | None


@dataclass(frozen=True)
class ConversationFigures:
    encoder: str
    domain_count: int
    conversations: int
    all_turns: TurnFigures
    """Those that have a domain. Strays are counted apart."""
    first_turns: TurnFigures
    follow_ups: TurnFigures
    switches: TurnFigures
    strays: TurnFigures
    mistakes: list[WrongTurn]
