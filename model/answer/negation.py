"""The step that marks a request not to act, as "do not cancel my order" is for `cancel_order`.

The wording alone does not settle it: "don't email me" is what a domain `stop_emails` is for. So
the few messages that have such a wording are also scored without their negative words.
"""

import re
from dataclasses import replace

from hotroute.model.answer.batch import Batch
from hotroute.model.answer.probes import probed
from hotroute.model.routing.words import pair_id
from hotroute.model.schema.domain import words_of
from hotroute.model.text.prohibitions import Prohibition, prohibition, undoes
from hotroute.model.text.small_words import COMMANDS, QUESTION_WORDS

# `python -m benchmarks.wordings DATA` measures these.
_BETTER = 0.05  # A domain that scores the negative wording so much higher is meant for it.
_FAR_BETTER = 0.1  # The same, if it may be the domain that cancels or removes.

_SAYS_NO = re.compile(r"\b(?:no|deny|negate|negative|disagree|no intent)$|^(?:do ?not|don ?t)\b")
_WISH = re.compile(r"\bi(?:'d| would| just)* (?:want|need|like)\b")
_CLAUSE_START = re.compile(r"(?:^|[,.;!?] |\b(?:but|so|and|just|please) )(?=(\w+))")


def mark_negated(batch: Batch) -> None:
    found = {
        i: said
        for i, query in enumerate(batch.queries)
        if (said := prohibition(query.utterance)) and _is_open(batch, i, said)
    }
    if not found:
        return
    wordings = [
        (i, text) for i in found for text in _wordings(batch.queries[i].utterance, found[i])
    ]
    probes = probed(batch, wordings)
    for row, (i, said) in enumerate(found.items()):
        if _forbids(batch, i, said, probes, 3 * row):
            result = batch.results[i]
            answer = replace(result.answer, negated=True, status="ambiguous")
            batch.results[i] = result._replace(answer=answer)


def _is_open(batch: Batch, place: int, said: Prohibition) -> bool:
    """Not if it is the answer that the bot asked for, or the domain is meant for such a text."""
    name, model = batch.results[place].answer.domain, batch.model
    if name is None or name not in model.served.rows:
        return False
    if _SAYS_NO.search(words_of(name).lower()):
        return False
    if (reply := batch.replies.get(place)) and reply.decides:
        return False
    row, key = model.served.rows[name], batch.keys[place]
    if taught := model.memory.domains.get(name):
        keys = model.memory.pin_keys(model.recipe, batch.queries[place].utterance, key)
        if taught.pin(keys):
            return False
    pairs = pair_id("do", "not"), pair_id("not", said.verb)
    return not (row.holds(key) or all(pair in row.word_ids for pair in pairs))


def _wordings(text: str, said: Prohibition) -> tuple[str, str, str]:
    """The message as a plain request, that request alone, and the rest of the message."""
    start, end = said.negative
    rest = f"{text[:start]} {text[said.end :]}".strip(" ,.;")
    return text[:start] + text[end:], text[end : said.end], rest or "."


def _forbids(batch: Batch, place: int, said: Prohibition, probes: Batch, row: int) -> bool:
    name = batch.results[place].answer.domain
    assert name
    affirmed, alone, others = (probes.scored(row + at, name).score for at in range(3))
    is_its_act = name in [each.name for each in probes.best(row + 1)[:1]]
    rest = probes.queries[row + 2].utterance.lower()
    if len(rest.split()) > 2 and others > alone:  # The domain may have won by another clause.
        asks_for_it = _is_request(rest) and not (said.undoes or said.verb in rest.split())
        if asks_for_it or not is_its_act:
            return False
    if said.undoes and is_its_act and undoes(words_of(name).lower()):
        return True
    margin = _FAR_BETTER if said.undoes and is_its_act else _BETTER
    return batch.scored(place, name).score < affirmed + margin


def _is_request(text: str) -> bool:
    openers = {found[1] for found in _CLAUSE_START.finditer(text)}
    return bool(openers & (COMMANDS | QUESTION_WORDS) or _WISH.search(text))
