"""The worker process: the only one that trains."""

import gc
import logging
import signal
import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial

import torch

from hotroute.model.encoders.base import BILSTM, Encoder, EncoderSpec, first_encoder
from hotroute.model.encoders.loading import Encoders
from hotroute.model.errors import ModelError
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.runtime.devices import choose_runtime, configure_process, usable_cores
from hotroute.model.schema.domain import Domain
from hotroute.service.errors import (
    NewerFormat,
    StoreCorrupt,
    StoreError,
    StoreFull,
    StoreUnreachable,
)
from hotroute.service.history.log import History
from hotroute.service.logs import configure_logging
from hotroute.service.routers.record import RouterRecord
from hotroute.service.settings import Settings
from hotroute.service.store import Lane, Store, open_store
from hotroute.service.supervisor import exit_with_parent
from hotroute.service.worker.review import tend_traffic
from hotroute.service.worker.run import JobContext, run_job
from hotroute.service.worker.runner import Retention, run_worker
from hotroute.service.worker.task import Handler

log = logging.getLogger(__name__)


def work(settings: Settings, *, supervised: bool = False) -> None:
    """Run jobs until SIGTERM or SIGINT, and then hand back any that are unfinished."""
    configure_logging(settings.log_level)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    if supervised:
        exit_with_parent(stop)
    runtime = choose_runtime(settings.device, settings.precision, settings.threads)
    configure_process(runtime)
    if runtime.device == "cuda":  # torch keeps what it once took, and replicas share the card.
        torch.cuda.set_per_process_memory_fraction(0.5)
    encoders = Encoders(replace(runtime, capture=False))
    torch.set_num_threads(max(1, (settings.threads or usable_cores()) // 2))
    retention = Retention(settings.keep_versions, settings.keep_version_days)
    with open_store(*settings.store_location()) as store:
        first = JobContext(store, encoders, settings)
        if not supervised:  # Or its replica does this.
            _check(store)
        _kept_open = _warm_up(first, store, settings)
        gc.collect()
        gc.freeze()  # So that a later collection need not walk torch's modules.

        def handler_for(lane: Lane, own: Store) -> Handler:
            is_first = own is store and lane == "ordered"
            return partial(
                run_job, context=first if is_first else JobContext(own, encoders, settings)
            )

        def tend(own: Store, record: RouterRecord) -> None:
            tend_traffic(own, record.applied_to(settings))

        log.info("The worker is ready", extra={"device": runtime.device, "store": store.kind})
        run_worker(store, handler_for, runtime.device, stop, retention, after_clean_up=tend)


def _check(store: Store) -> None:
    """A store that is down is waited for by the lanes, and each write checks it again."""
    with suppress(StoreUnreachable, StoreCorrupt, StoreFull):
        store.require_safe_start()
        for warning in store.warnings():
            log.warning(warning)


def _warm_up(context: JobContext, store: Store, settings: Settings) -> Encoder | None:
    """Pay for loading and for torch's lazy imports before the first job. Jobs report any error."""
    with suppress(ModelError):
        try:
            model = context.codec.decode(History(store).latest().content).model
        except NewerFormat:
            raise
        except StoreError:
            return None
        name = first_encoder(settings.encoder)
        if model or name != BILSTM:
            encoder = model.encoder if model else context.encoders.open(EncoderSpec(name))
            domains = [Domain(name=name, examples=[name]) for name in ("one", "two")]
            Model.fit(
                encoder, DEFAULT, encode_domains(domains, encoder), context.encoders.runtime.device
            )
            return encoder
    return None
