"""`expect` and `context`: a message stays with the domain that spoke last, unless it moves on.

Both name such a domain. An expectation knows what was asked, so the slot's values say whether the
message replies. A context knows less, so `following.rule` weighs a follow-up, a switch and a stray.
"""

from dataclasses import replace

from hotroute.model.answer.batch import Batch
from hotroute.model.answer.parsing import search_of
from hotroute.model.answer.signs import Rivals, rivals_of
from hotroute.model.following.fragments import direction_of
from hotroute.model.following.rule import Chances, chances_of
from hotroute.model.routing.confidence import REFUSAL_RATE, SUREST
from hotroute.model.routing.corrections import Taught
from hotroute.model.routing.decision import Result, refusal
from hotroute.model.schema.answer import Candidate, SlotValue
from hotroute.model.schema.query import Context, EarlierSlot, Expectation
from hotroute.model.slots.replies import MaskedReply, Reply
from hotroute.model.text.masking import has_values, mask

BARE_CONFIDENCE, _OTHER_CONFIDENCE = 0.99, 0.6
# A message with a lower fragment score is clearly a whole request. Of the conversations' dev
# turns, 87% of the first ones score lower, and 9% of the follow-ups.
_WHOLE = -0.25
_CLOSE = 0.5  # A runner-up this likely, relative to the best, makes an answer ambiguous.


def follow_conversation(batch: Batch) -> None:
    """An expectation is tried first. The context judges a message that does not reply to it."""
    contexts: dict[int, Context] = {}
    for i, query in enumerate(batch.queries):
        if query.expect and _reaches(batch, i, query.expect.domain):
            batch.results[i] = _expected(batch, i, query.expect)
        if query.context and _reaches(batch, i, query.context.domain) and _is_open(batch, i):
            contexts[i] = query.context
    if contexts:
        for i, rivals in rivals_of(batch, contexts).items():
            batch.results[i] = _judged(batch, i, rivals)
    for i, query in enumerate(batch.queries):
        if query.context and batch.results[i].answer.domain == query.context.domain:
            batch.results[i] = batch.results[i]._replace(is_reply=True)


def mark_fragments(batch: Batch) -> None:
    """Feedback and review must know which messages mean little without their context."""
    if places := [i for i, query in enumerate(batch.queries) if query.context]:
        scores = direction_of(batch.model.encoder).scores(batch.encoded)
        for i in places:
            batch.results[i] = batch.results[i]._replace(is_fragment=scores.item(i) > _WHOLE)


def carry_slots(batch: Batch) -> None:
    """Mark the follow-ups, once the domain and its slots are final."""
    for i, query in enumerate(batch.queries):
        if context := query.context:
            result = batch.results[i]
            follows = result.answer.domain == context.domain
            replaced = {slot.name for slot in result.answer.slots}
            carried = [_carried(s) for s in context.slots if follows and s.name not in replaced]
            answer = replace(result.answer, follow_up=follows, carried_slots=carried)
            batch.results[i] = result._replace(answer=answer, is_reply=result.is_reply or follows)


def _carried(slot: EarlierSlot) -> SlotValue:
    fields = {name: value for name, value in vars(slot).items() if value is not None}
    return SlotValue(**fields)


def _reaches(batch: Batch, place: int, name: str) -> bool:
    """What came before never gives a domain that the query could not reach without it."""
    if name in batch.state.domains:
        return batch.model.served.reaches(batch.queries[place], name)
    result = batch.results[place]
    unknown = sorted({*result.answer.unknown_domains, name})
    batch.results[place] = result._replace(answer=replace(result.answer, unknown_domains=unknown))
    return False


def _is_open(batch: Batch, place: int) -> bool:
    """A reply, a correction, and a text that is one of a domain's examples are decided."""
    is_example = batch.results[place].familiarity == 1 and batch.results[place].answer.domain
    return not (place in batch.replies or place in batch.corrected or is_example)


def _replies(batch: Batch, place: int, expect: Expectation) -> tuple[Reply, Reply]:
    """One to fill slots from, and one to judge by. That one reads the masked text."""
    query, domain = batch.queries[place], batch.state.domains[expect.domain]
    reply = Reply(search_of(domain, query), expect)
    if batch.model.recipe.masks and has_values(query.utterance):
        masked = query.replaced(utterance=mask(query.utterance))
        return reply, MaskedReply(search_of(domain, masked), expect)
    return reply, reply


def _expected(batch: Batch, place: int, expect: Expectation) -> Result:
    result, (reply, judge) = batch.results[place], _replies(batch, place, expect)
    if not judge.is_reply(result.answer, result.familiarity):
        return result
    batch.replies[place] = reply
    if result.answer.domain == expect.domain and not judge.is_bare:
        return result
    confidence = BARE_CONFIDENCE if judge.is_bare else _OTHER_CONFIDENCE
    return _kept(batch, place, expect.domain, confidence)


def _kept(batch: Batch, place: int, name: str, confidence: float) -> Result:
    result, count = batch.results[place], batch.queries[place].top_k
    first, answer = Taught(batch.scored(place, name), confidence), result.answer
    matched = answer.matched(first.put_first(answer.candidates)[:count])
    taught = result.taught if answer.domain == name else None
    return result._replace(answer=matched, refused_by=None, taught=taught, is_reply=True)


def _judged(batch: Batch, place: int, rivals: Rivals) -> Result:
    result, chances = batch.results[place], chances_of(rivals.signs)
    answer, name = result.answer, rivals.own.name
    first, *rest = _candidates(batch, place, rivals, chances)
    # The rule was fitted at the default rate. A higher one refuses more, and 0 refuses nothing.
    is_stray = chances.stray * batch.refusal_rate / REFUSAL_RATE > first.confidence
    if (is_stray or first.domain != name) and _is_bare(batch, place, rivals):
        return _kept(batch, place, name, _OTHER_CONFIDENCE)
    candidates = [first, *rest][: batch.queries[place].top_k]
    if is_stray:
        return result._replace(answer=refusal(candidates, answer.unknown_domains, answer.truncated))
    answer = answer.matched(candidates)
    if rest and rest[0].confidence > _CLOSE * first.confidence:
        answer = replace(answer, status="ambiguous")
    return result._replace(answer=answer)


def _is_bare(batch: Batch, place: int, rivals: Rivals) -> bool:
    """A yes, a no, or a value of one of the domain's slots, and nothing else."""
    expect = Expectation.model_construct(domain=rivals.own.name)
    return rivals.is_short and _replies(batch, place, expect)[1].is_bare


def _candidates(batch: Batch, place: int, rivals: Rivals, chances: Chances) -> list[Candidate]:
    """The two rivals, likelier first. The rest share the chance that it is a third domain."""
    pairs = (rivals.own, chances.follow_up), (rivals.other, chances.switch)
    two = [Candidate(r.name, SUREST * chance, r.score, r.enabled) for r, chance in pairs if r]
    two.sort(key=lambda each: -each.confidence)
    names = [each.domain for each in two]
    rest = [each for each in batch.results[place].answer.candidates if each.domain not in names]
    if not rest:
        return two
    shares = batch.judgement.shares[place].tolist()
    share_of = {row.name: share for row, share in zip(batch.best(place), shares, strict=False)}
    left = max(1 - sum(share_of.get(name, 0) for name in names), 1e-6)
    third = [
        min(chances.third_domain * min(share_of[c.domain] / left, 1), two[-1].confidence)
        for c in rest
    ]
    return two + [replace(each, confidence=sure) for each, sure in zip(rest, third, strict=True)]
