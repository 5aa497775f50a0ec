"""The chances that a message is a follow-up, a switch or a stray: a logistic rule over signs.

Each sign means the same in every router, so the weights are fixed.
`python -m benchmarks.conversations DATA --split dev --only fit` writes them to `weights.json`.
"""

import json
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from hotroute.model.following.wording import WordingSigns
from hotroute.model.runtime.arrays import Array


class MessageSigns(NamedTuple):
    """`own` is the context's domain, and `other` the best of the rest."""

    constant: float
    fragment: float
    own_score: float
    own_near: float
    other_score: float
    other_near: float
    other_share: float
    other_confidence: float
    lead: float
    """Of the other domain's score over the context's."""
    own_is_first: bool
    own_confidence: float
    fit: float
    """How far the message's fit is over the cut."""
    is_refused: bool
    is_noise: bool
    has_digits: bool
    shortness: float
    fragment_by_other: float
    fragment_by_lead: float


class Before(NamedTuple):
    """How the message relates to what the context quotes. Each is 0 where that is left out."""

    has_bot: bool = False
    bot_asks: bool = False
    bot_invites: bool = False
    bot_cosine: float = 0.0
    bot_overlap: bool = False
    bot_lead: float = 0.0
    """Of the other domain's score over the context's, on the bot's words."""
    bot_offer: float = 0.0
    """That lead, where the bot's words also fit the other domain well."""
    has_utterance: bool = False
    utterance_cosine: float = 0.0
    utterance_overlap: bool = False


class TurnSigns(NamedTuple):
    message: MessageSigns
    before: Before
    wording: WordingSigns | None
    """None in a language other than English, which has weights of its own."""

    def row(self) -> tuple[float, ...]:
        return (*self.message, *self.before, *(self.wording or ()))


class Chances(NamedTuple):
    follow_up: float
    switch: float
    stray: float
    third_domain: float
    """That neither domain is right. It is never the answer, and makes the others less sure."""


def chances_of(signs: TurnSigns) -> Chances:
    logits = np.array(signs.row()) @ weights()["english" if signs.wording else "other"]
    odds = np.exp(logits - logits.max())
    return Chances(*(odds / odds.sum()).tolist())


@cache
def weights() -> dict[str, Array]:
    """For each kind of language, a row for each sign and a column for each of `Chances`."""
    stored = json.loads(resources.files(__package__).joinpath("weights.json").read_bytes())
    return {kind: np.array(list(rows.values())) for kind, rows in stored.items()}
