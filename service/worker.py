"""The worker process: the only one that trains."""

import logging
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import torch

from hotroute.model.devices import choose_runtime, usable_cores
from hotroute.model.domains import Domain, Example
from hotroute.model.encoders.background import background_texts
from hotroute.model.encoders.base import BILSTM, DEFAULT_ENCODER, Encoder, EncoderSpec
from hotroute.model.errors import ModelError
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import DEFAULT
from hotroute.service.errors import NewerFormat, StoreError
from hotroute.service.history.loading import Encoders
from hotroute.service.history.log import History
from hotroute.service.jobs.experts import install_experts, train_experts
from hotroute.service.jobs.rebuilding import install, rebuild, rebuild_experts
from hotroute.service.jobs.runner import Retention, run_worker
from hotroute.service.jobs.supervisor import exit_with_parent
from hotroute.service.jobs.task import Handler, Lane, Outcome, Task
from hotroute.service.jobs.workshop import Workshop
from hotroute.service.jobs.writing import restore_version, write_domains
from hotroute.service.logs import configure_logging
from hotroute.service.settings import Settings
from hotroute.service.store import open_store

log = logging.getLogger(__name__)

_HANDLERS: dict[str, Callable[[Task, Workshop], Outcome]] = {
    **dict.fromkeys(("add", "batch", "replace", "patch", "delete", "feedback"), write_domains),
    "restore": restore_version,
    "rebuild": rebuild,
    "rebuild_experts": rebuild_experts,
    "install": install,
    "expert": train_experts,
    "install_experts": install_experts,
}


def work(settings: Settings, *, supervised: bool = False) -> None:
    """Run jobs until SIGTERM or SIGINT, and then hand back any that are unfinished."""
    configure_logging(settings.log_level)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    if supervised:
        exit_with_parent(stop)
    runtime = choose_runtime(settings.device, settings.precision, settings.threads)
    if runtime.device == "cuda":  # torch keeps what it once took, and replicas share the card.
        torch.cuda.set_per_process_memory_fraction(0.5)
    encoders = Encoders(replace(runtime, capture=False))
    torch.set_num_threads(max(1, (settings.threads or usable_cores()) // 2))
    retention = Retention(settings.keep_versions, settings.keep_version_days)
    with open_store(*settings.store_location()) as store:
        shops = {lane: Workshop(store, encoders, settings) for lane in ("ordered", "background")}
        _kept_open = _warm_up(shops["ordered"])

        def handler_for(lane: Lane) -> Handler:
            return lambda task: _HANDLERS[task.kind](task, shops[lane])

        log.info("The worker is ready", extra={"device": runtime.device, "store": store.kind})
        run_worker(store, handler_for, runtime.device, stop, retention)


def _warm_up(workshop: Workshop) -> Encoder | None:
    """Pay for loading and for torch's lazy imports before the first job. Jobs report any error."""
    with suppress(ModelError):
        try:
            model = workshop.load(History(workshop.store).latest().content)
        except NewerFormat:
            raise
        except StoreError:
            return None
        name = workshop.settings.encoder or DEFAULT_ENCODER
        if model or name != BILSTM:
            encoder = model.encoder if model else workshop.encoders.open(EncoderSpec(name))
            domains = [Domain(text, (Example(text),)) for text in background_texts()[:2]]
            Model.fit(encoder, DEFAULT, encode_domains(domains, encoder), workshop.device)
            return encoder
    return None
