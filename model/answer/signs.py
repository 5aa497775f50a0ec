"""Reading, from a batch, the signs by which a message with a context is judged."""

import math
from typing import NamedTuple

import numpy as np

from hotroute.model.answer.batch import Batch
from hotroute.model.following.fragments import direction_of
from hotroute.model.following.rule import Before, MessageSigns, TurnSigns
from hotroute.model.following.wording import invites_any_request, topic_words, wording_of, words_in
from hotroute.model.routing.familiarity import JUDGES
from hotroute.model.routing.ranking import ScoredRow, offsets_of
from hotroute.model.runtime.arrays import Floats
from hotroute.model.schema.query import Context
from hotroute.model.text.masking import mask

_READ = 400  # Characters: the start of the message, and the end of what came before.
_CLEAR = 0.5  # With this confidence, a message names its own rival, whatever the bot spoke of.
_OFFER = 0.15  # The lead, on the bot's words, of a domain that it speaks of.
_SHORT = 6  # Words.
_QUESTION_MARKS = "?\uff1f\u061f"


class Rivals(NamedTuple):
    own: ScoredRow
    other: ScoredRow | None
    """Of the other domains that the request may reach, the likeliest to take over."""
    signs: TurnSigns
    is_short: bool
    """Whether the message could be a bare value."""


class _Quote(NamedTuple):
    """The bot's words, or the user's earlier ones."""

    text: str
    centred: Floats
    scores: Floats
    """For each row. Minus infinity where the request may not reach it."""


def rivals_of(batch: Batch, contexts: dict[int, Context]) -> dict[int, Rivals]:
    """`contexts` are by place. What they quote is encoded in one pass."""
    features, table = batch.model.features, batch.model.served
    quoted = sorted(
        {text for each in contexts.values() for text in (each.bot, each.utterance) if text}
    )
    places = {text: i for i, text in enumerate(quoted)}
    if quoted:
        texts = [features.clean(text[-_READ:]) for text in quoted]
        encoded = features.encoder.encode([each.text for each in texts])
        inputs = features.inputs(texts, features.vectors(encoded))

    def quote(place: int, text: str | None) -> _Quote | None:
        if not text or text.isspace():
            return None
        own = inputs.between(places[text], places[text] + 1)
        reached = np.isfinite(offsets_of(table, [batch.eligible[place]])[0])
        scores = np.where(reached, table.scores(own)[0], np.float32(-np.inf))
        return _Quote(text[-_READ:], table.base.centred(own.vectors)[0], scores)

    fragments = direction_of(features.encoder).scores(batch.encoded).tolist()
    return {
        i: _rivals(
            batch, i, each.domain, fragments[i], quote(i, each.bot), quote(i, each.utterance)
        )
        for i, each in contexts.items()
    }


class _Standing(NamedTuple):
    """How one domain does on the message."""

    row: ScoredRow | None = None
    score: float = 0.0
    near: float = 0.0
    share: float = 0.0


def _standing(batch: Batch, place: int, best: list[ScoredRow], name: str) -> _Standing:
    """Only the judges' shares count, so that `top_k` changes nothing."""
    judged = batch.judgement
    for rank, row in enumerate(best[:JUDGES]):
        if row.name == name:
            return _Standing(
                row, row.score, judged.near.item(place, rank), judged.shares.item(place, rank)
            )
    row, centred = batch.scored(place, name), batch.centred[place : place + 1]
    return _Standing(row, row.score, batch.model.served.rows[name].nearest(centred).item())


def _rivals(
    batch: Batch, place: int, name: str, fragment: float, bot: _Quote | None, earlier: _Quote | None
) -> Rivals:
    model, judged, best = batch.model, batch.judgement, batch.best(place)
    text, table = batch.texts[place], model.served
    words = words_in((mask(text.unmasked) if text.unmasked else text.sent)[:_READ])
    in_scope, fit = judged.in_scope.item(place), judged.fit.item(place)
    rival = next((row.name for row in best if row.name != name), None)
    other = _standing(batch, place, best, rival) if rival else _Standing()
    # "Yes" to "Shall I book a taxi too?" is for the domain that the bot spoke of.
    is_vague = fragment > 0 and in_scope * other.share < _CLEAR
    if bot and is_vague and bot.scores.max() - bot.scores[table.places[name]] > _OFFER:
        other = _standing(batch, place, best, rival := table.names[int(bot.scores.argmax())])
    own = _standing(batch, place, best, name)
    fragment, lead = min(max(fragment, -1.2), 1.2), min(max(other.score - own.score, -0.5), 0.5)
    message = MessageSigns(
        constant=1,
        fragment=fragment,
        own_score=3 * own.score,
        own_near=3 * own.near,
        own_is_first=best[0].name == name,
        own_confidence=in_scope * own.share,
        other_score=3 * other.score,
        other_near=3 * other.near,
        other_share=other.share,
        other_confidence=in_scope * other.share,
        lead=3 * lead,
        fit=math.tanh(5 * (fit - model.calibration.default_cut)),
        is_refused=fit < model.calibration.default_cut,
        is_noise=fit == -1,
        has_digits=any(word[0].isdigit() for word in words) or bool(text.unmasked),
        shortness=2 / max(len(words), len("".join(words)) / 6, 2),
        fragment_by_other=fragment * in_scope * other.share,
        fragment_by_lead=3 * fragment * lead,
    )
    pair = table.places[name], table.places[rival or name]
    before = _before(words, batch.centred[place], pair, bot, earlier)
    wording = None if model.recipe.any_language else wording_of(words)
    assert own.row
    return Rivals(own.row, other.row, TurnSigns(message, before, wording), len(words) <= _SHORT)


def _before(
    words: list[str],
    centred: Floats,
    pair: tuple[int, int],
    bot: _Quote | None,
    earlier: _Quote | None,
) -> Before:
    """`pair` has the rows of the context's domain and of its rival."""
    before, (own, other) = Before(), pair
    if bot:
        said, lead = words_in(bot.text), 3 * (bot.scores.item(other) - bot.scores.item(own))
        invites = invites_any_request(said)
        before = before._replace(
            has_bot=True,
            bot_asks=not invites and any(mark in bot.text for mark in _QUESTION_MARKS),
            bot_invites=invites,
            bot_cosine=3 * float(np.dot(centred, bot.centred)),
            bot_overlap=not topic_words(words).isdisjoint(topic_words(said)),
            bot_offer=max(lead, 0) * max(3 * bot.scores.item(other), 0),
            bot_lead=max(lead, 0),
        )
    if earlier:
        said = words_in(earlier.text)
        before = before._replace(
            has_utterance=True,
            utterance_cosine=3 * float(np.dot(centred, earlier.centred)),
            utterance_overlap=not topic_words(words).isdisjoint(topic_words(said)),
        )
    return before
