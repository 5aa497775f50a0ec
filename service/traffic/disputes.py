"""Keeping the disputes between a person's examples and the language model, until a label."""

from collections.abc import Iterable, Sequence

from hotroute.model.changes.kinds import Dispute
from hotroute.model.review.disputes import disputed_items
from hotroute.model.review.result import Item
from hotroute.model.state.state import State
from hotroute.model.text.keys import masked_key, text_key
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic.lineage import follow
from hotroute.service.traffic.schema import DAY, StoredDispute
from hotroute.service.traffic.traffic_log import TrafficLog

_BOUNDS = Bounds(3_650 * DAY, 1 << 20)


def note_disputes(
    traffic: TrafficLog, state: State, version: int, disputes: Sequence[Dispute]
) -> None:
    """A text is disputed once, however often the language model is asked about it."""
    if not disputes:
        return
    erasures, known = traffic.status().erasures, {each.key for each in traffic.disputes}
    answers = {state.key(each.utterance): each.llm for each in disputes}
    if new := [
        StoredDispute(key, llm, version) for key, llm in answers.items() if key not in known
    ]:
        traffic.disputes.append(new, _BOUNDS, erasures)


def open_disputes(traffic: TrafficLog, state: State, version: int) -> list[Item]:
    """Newest first, with the names that the domains have in this version."""
    if not (found := _unsettled(traffic)):
        return []
    names = traffic.lineage().toward(version)
    return disputed_items(state, {d.key: follow(names(d.version), d.llm) for d in found})


def settle_disputes(traffic: TrafficLog, texts: Iterable[str]) -> None:
    """A person has labelled these texts."""
    if not (waiting := {each.key for each in _unsettled(traffic)}):
        return
    if settled := [StoredDispute(key, settled=True) for key in waiting & _keys(texts)]:
        traffic.disputes.append(settled, _BOUNDS, traffic.status().erasures)


def erase_disputes(traffic: TrafficLog, texts: Iterable[str]) -> None:
    keys = _keys(texts)
    traffic.disputes.rewrite(lambda each: None if each.key in keys else each)


def _unsettled(traffic: TrafficLog) -> list[StoredDispute]:
    every = list(traffic.disputes)
    settled = {each.key for each in every if each.settled}
    return [each for each in every if each.key not in settled]


def _keys(texts: Iterable[str]) -> set[int]:
    """Both, since one model masks a text before it hashes it, and another does not."""
    return {key for text in texts for key in (text_key(text), masked_key(text))}
