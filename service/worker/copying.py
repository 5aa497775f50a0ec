"""What a copy reads from the other router's store."""

from collections.abc import Iterable

from hotroute.model.changes.kinds import Copy
from hotroute.model.encoders.loading import Encoders
from hotroute.model.state.codec import Codec
from hotroute.service.history.backup import BATCH, clean_up_held
from hotroute.service.history.log import History
from hotroute.service.jobs.payloads import CopyPayload
from hotroute.service.jobs.queue import read_jobs
from hotroute.service.store import Store
from hotroute.service.worker.commit import Attempt, NotYet


def load_copy(attempt: Attempt, asked: CopyPayload, codec: Codec, encoders: Encoders) -> Copy:
    """The source's blobs are written to the job's store, except in a dry run."""

    def from_source(hashes: Iterable[str]) -> list[bytes]:
        with attempt.store.of_router("", asked.router_id) as source:
            return source.get_blobs(hashes)

    version = version_to_copy(attempt.store, asked)
    attempt.source = {"router": asked.router, "version": version}
    with attempt.store.of_router("", asked.router_id) as source, clean_up_held(source) as batches:
        content, renamed = History(source).at(version).content, _renames(source, version)
        blobs = set() if asked.dry_run else content.blobs()
        for done, names in enumerate(batches(blobs)):
            attempt.progress(done * BATCH / len(blobs))
            attempt.store.put_blobs(source.get_blobs(names))
    state = (Codec(from_source, encoders) if asked.dry_run else codec).decode(content)
    return Copy(state, asked.policy, renamed, asked.replace, asked.dry_run)


def version_to_copy(store: Store, asked: CopyPayload) -> int:
    """The version that holds every write which the source had accepted before the copy."""
    with store.of_router("", asked.router_id) as source:
        earlier = list(read_jobs(source, asked.after))
    if not all(job.ended for job in earlier):
        raise NotYet
    return max([asked.version, *(job.model_version or 0 for job in earlier)])


def _renames(source: Store, version: int) -> dict[str, str]:
    """From each name that a retained version renamed or merged to the domain's name in this one."""
    names: dict[str, str] = {}
    for record in History(source).records(source.head().first, version, containing='"moved":'):
        moved = record.change.get("moved", {})
        names = moved | {old: moved.get(now, now) for old, now in names.items()}
    return names
