"""A dry run's replay of the traffic log.

The job keeps only the ids of the messages that it quotes. Their texts are read from the log for
each reply, so a message that was erased or has expired is quoted no more.
"""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from hotroute.model.encoders.base import Progress
from hotroute.model.review.moves import moves
from hotroute.model.state.state import State
from hotroute.service.errors import StoreError
from hotroute.service.jobs.job import Job
from hotroute.service.traffic.schema import Message
from hotroute.service.traffic.traffic_log import TrafficLog

_MOST_MESSAGES = 10_000
_MOST_MOVES = 1_000
_MOST_QUOTED = 10


def replay(
    traffic: TrafficLog, old: State, new: State, version: int, rate: float, progress: Progress
) -> dict[str, Any]:
    """As the job stores it. `version` is that of `old`."""
    logged, names = (
        list(islice(traffic.recent(), _MOST_MESSAGES)),
        traffic.lineage().toward(version),
    )
    messages = [message.renamed(names(message.model_version)) for _, message in logged]
    found = moves(old, new, [message.query() for message in messages], rate, progress)
    rows = [
        {"from": was, "to": now, "count": len(places), "ids": _ids(messages[i] for i in places)}
        for (was, now), places in islice(found.items(), _MOST_MOVES)
    ]
    changed, newest = sum(map(len, found.values())), logged[0][0] if logged else 0
    return {"messages": len(messages), "changed": changed, "moves": rows, "newest": newest}


def _ids(messages: Iterable[Message]) -> list[int]:
    """One message for each of the first few texts."""
    firsts: dict[str, int] = {}
    for message in messages:
        firsts.setdefault(message.utterance, message.id)
    return list(firsts.values())[:_MOST_QUOTED]


def with_quotes(job: Job, traffic: TrafficLog | None) -> Job:
    """The job as a caller gets it. Without `traffic`, its moves have no utterances."""
    if not (job.report and (stored := job.report.get("replay"))):
        return job
    texts: dict[int, str] = {}
    if traffic and stored["moves"]:
        with suppress(StoreError):
            logged = islice(traffic.recent(stored["newest"] + 1), _MOST_MESSAGES)
            texts = {message.id: message.utterance for _, message in logged}
    rows = [
        {key: move[key] for key in ("from", "to", "count")}
        | {"utterances": [texts[each] for each in move["ids"] if each in texts]}
        for move in stored["moves"]
    ]
    shown = {"messages": stored["messages"], "changed": stored["changed"], "moves": rows}
    return job.model_copy(update={"report": job.report | {"replay": shown}})
