"""What all tenants of a serving process share: the encoders and the batcher."""

import asyncio
import threading
from importlib.metadata import version

from hotroute.model.encoders.loading import Encoders
from hotroute.model.runtime.devices import Runtime, usable_cores
from hotroute.service.llm.choosing import LanguageModel
from hotroute.service.replica.batcher import Batcher
from hotroute.service.replica.metrics import ProcessMetrics
from hotroute.service.settings import Settings

# A CPU gains nothing from larger batches. On a GPU, one thread tokenises while the other waits.
_BATCH = {"cpu": 32, "cuda": 512}
_GPU_THREADS = 2


class Replica:
    def __init__(self, settings: Settings, runtime: Runtime, store_kind: str) -> None:
        self.settings = settings
        self.encoders = Encoders(runtime)
        self.metrics = ProcessMetrics()
        threads = _GPU_THREADS if runtime.device == "cuda" else runtime.threads or usable_cores()
        self.batcher = Batcher(threads, _BATCH[runtime.device], self.metrics.batch_size.observe)
        self.language_model = LanguageModel(settings) if settings.llm_url else None
        self.defers = threading.Event()
        """Set once any tenant has a language model behind it."""
        self.stopping = asyncio.Event()
        self.info = {
            "version": version("hotroute"),
            "device": runtime.device,
            "precision": runtime.precision,
            "store": store_kind,
        }

    @property
    def draining(self) -> bool:
        return self.stopping.is_set()
