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
from hotroute.model.errors import DeviceError, ModelError
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.runtime.devices import (
    Runtime,
    choose_runtime,
    configure_process,
    device_fault,
    usable_cores,
)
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
from hotroute.service.settings import Settings
from hotroute.service.store import Lane, Store, open_store
from hotroute.service.supervisor import exit_with_parent
from hotroute.service.tracing import configure_tracing
from hotroute.service.worker.cleanup import Retention
from hotroute.service.worker.lane import Handler
from hotroute.service.worker.run import Workspace, dispatch
from hotroute.service.worker.scheduler import run_worker

log = logging.getLogger(__name__)

_WATCH_SECONDS = 0.2


def work(settings: Settings, *, supervised: bool = False) -> None:
    """Run jobs until SIGTERM or SIGINT, and then hand back any that are unfinished."""
    configure_logging(settings.log_level)
    configure_tracing()
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    if supervised:
        exit_with_parent(stop)
    runtime = choose_runtime(settings.device, settings.precision, settings.threads)
    configure_process(runtime)
    if runtime.device == "cuda" and supervised:
        # It shares the card with its replica, and torch keeps what it once took.
        torch.cuda.set_per_process_memory_fraction(0.5)
    encoders = Encoders(replace(runtime, capture=False))
    torch.set_num_threads(max(1, (settings.threads or usable_cores()) // 2))
    retention = Retention(settings.keep_versions, settings.keep_version_days)
    with open_store(*settings.store_location()) as store:
        warm = {("ordered", store): Workspace(store, encoders, settings)}
        if not supervised:  # The replica that supervises a worker has checked the store.
            _check(store)
        _kept_open = _warm_up(warm["ordered", store], store, settings)
        gc.collect()
        gc.freeze()  # So that a later collection need not walk torch's modules.

        def handler_for(lane: Lane, own: Store) -> Handler:
            workspace = warm.get((lane, own)) or Workspace(own, encoders, settings)
            return partial(dispatch, workspace=workspace)

        log.info("The worker is ready", extra={"device": runtime.device, "store": store.kind})
        if runtime.device == "cuda":
            threading.Thread(target=_stop_on_fault, args=(runtime, stop), daemon=True).start()
        run_worker(store, handler_for, runtime.device, stop, retention, settings=settings)
    if fault := device_fault(runtime):
        raise DeviceError(fault)


def _stop_on_fault(runtime: Runtime, stop: threading.Event) -> None:
    """A worker has no probes. With a failed GPU it would fail every job, so it exits instead."""
    while not stop.wait(_WATCH_SECONDS):
        if device_fault(runtime):
            stop.set()


def _check(store: Store) -> None:
    """Refuse a store that would lose data. An outage passes, since each write checks again."""
    with suppress(StoreUnreachable, StoreCorrupt, StoreFull):
        store.require_safe_start()
        for warning in store.warnings():
            log.warning(warning)


def _warm_up(workspace: Workspace, store: Store, settings: Settings) -> Encoder | None:
    """Pay for loading and for torch's lazy imports before the first job. Jobs report any error."""
    with suppress(ModelError):
        try:
            model = workspace.codec.decode(History(store).latest().content).model
        except NewerFormat:
            raise
        except StoreError:
            return None
        name = first_encoder(settings.encoder)
        if model or name != BILSTM:
            encoder = model.encoder if model else workspace.encoders.open(EncoderSpec(name))
            domains = [Domain(name=name, examples=[name]) for name in ("one", "two")]
            device = workspace.encoders.runtime.device
            Model.fit(encoder, DEFAULT, encode_domains(domains, encoder), device)
            return encoder
    return None
