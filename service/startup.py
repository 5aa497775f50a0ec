"""From a listening process to a ready one: reach the store, seed it if it is new, load."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from hotroute.model.changes.kinds import Write
from hotroute.model.encoders.base import AUTO, BILSTM, Encoder, EncoderSpec, first_encoder
from hotroute.model.errors import EncoderError
from hotroute.model.schema.domain import Domain
from hotroute.service.errors import (
    Conflict,
    NewerFormat,
    ServiceError,
    StoreError,
    StoreUnreachable,
)
from hotroute.service.history.manifest import EMPTY
from hotroute.service.jobs.payloads import write_job
from hotroute.service.replica.tenants import Tenants

T = TypeVar("T")

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.02


class _Stopped(Exception):
    pass


@dataclass
class Startup:
    tenants: Tenants
    say: Callable[[str], None]
    seed: Sequence[Domain]
    stop: threading.Event = field(default_factory=threading.Event)
    _first_encoder: Encoder | None = None

    def __post_init__(self) -> None:
        self.tenant, self.store = self.tenants.default, self.tenants.default.store

    def run(self) -> bool:
        """Whether the replica became ready. Raises what waiting cannot put right."""
        seed, self.seed = self.seed, ()
        follower, records = self.tenant.follower, self.tenants.records
        try:
            self._patiently(self.store.require_safe_start)
            for warning in self._patiently(self.store.warnings):
                log.warning(warning)
            least = self._patiently(self.store.head).version
            if least and seed:
                self.say("The store already has a model, so the given domains were left alone.")
            if not least:
                self._open_first_encoder()
                least = self._seed(seed) if seed else 0
            while (
                not (follower.current and self.tenant.name in records.known)
                or follower.live.version < least
            ):
                for error in (follower.load_error, follower.store_error, records.error):
                    if isinstance(error, EncoderError | NewerFormat):
                        raise error
                if follower.current:  # A failover may have lost the version that is awaited.
                    least = min(least, self._patiently(self.store.head).version or 1)
                self._pause(_POLL_SECONDS)
        except _Stopped:
            return False
        self._warn_of_ignored_flags()
        self._warn_of_idle_keys()
        self.tenant.sync_deferral()
        self.tenant.ready = True
        return True

    def _open_first_encoder(self) -> None:
        """Load it now, so that a mistyped name fails early and the first domain is quick."""
        name = first_encoder(self.tenant.settings.encoder)
        if name != BILSTM:
            self.say(f"Loading {name}. The first time, it is downloaded.")
            self._first_encoder = self.tenants.replica.encoders.open(EncoderSpec(name))

    def _seed(self, seed: Sequence[Domain]) -> int:
        jobs = self.tenant.jobs
        new = write_job(
            "batch", Write(policy=self.tenant.policy, put=[d.canonical() for d in seed])
        )
        examples = sum(len(definition.examples) for definition in seed)
        self.say(f"Learning {len(seed):,} domains from {examples:,} examples.")
        try:
            job = self._patiently(lambda: jobs.submit(new, EMPTY))
        except Conflict:
            self.say("Another process is filling the store, so the given domains were left alone.")
            return 1
        job_id, shown = job.id, 0
        while not job.ended:
            self._pause(_POLL_SECONDS * 5)
            job = self._patiently(lambda: jobs.get(job_id))
            if not job.ended and (quarters := int(job.progress * 4)) > shown:
                self.say(f"  {job.progress:.0%}")
                shown = quarters
        if job.error:
            raise ServiceError(f"The given domains could not be learnt. {job.error.message}")
        for warning in job.report["warnings"] if job.report else ():
            self.say(f"warning: {warning}")
        return job.model_version or 0

    def _warn_of_ignored_flags(self) -> None:
        for flag in ("encoder", "recipe"):
            asked, used = getattr(self.tenants.replica.settings, flag), self.tenant.info()[flag]
            chooses = asked == AUTO and not self.tenant.follower.live.state.encoder_is_named
            if asked not in (None, used) and not chooses:
                self.say(
                    f"warning: the store's {flag} is {used}, and --{flag} only seeds a new store. "
                    f'To change it, POST /rebuild with {{"{flag}": "{asked}"}}.'
                )

    def _warn_of_idle_keys(self) -> None:
        settings, directory = self.tenants.replica.settings, self.tenants.directory
        if settings.admin_key or settings.teach_key or settings.api_key:
            return
        with suppress(StoreError):
            if any(record and record.keys for record in directory.find(directory.names())):
                self.say(
                    "warning: some routers have keys, but the service has none, so a request with "
                    "no key may do everything. Set HOTROUTE_ADMIN_KEY."
                )

    def _patiently(self, call: Callable[[], T]) -> T:
        said = False
        while True:
            try:
                return call()
            except StoreUnreachable as error:
                if self.store.kind == "sqlite":  # Waiting will not repair a folder.
                    raise
                if not said:
                    self.say(f"Waiting for the store. {error}")
                said = True
                self._pause(0.5)

    def _pause(self, seconds: float) -> None:
        if self.stop.wait(seconds):
            raise _Stopped
