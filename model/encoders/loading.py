"""Opening an encoder on the device that a runtime names."""

import threading
import weakref

from hotroute.model.encoders.base import BILSTM, DEFAULT_ENCODER, Encoder, EncoderSpec
from hotroute.model.runtime.devices import Runtime

_DEFAULT_SPEC = EncoderSpec(DEFAULT_ENCODER)
_DEFAULT_RUNTIME = Runtime()


def open_encoder(spec: EncoderSpec = _DEFAULT_SPEC, runtime: Runtime = _DEFAULT_RUNTIME) -> Encoder:
    """An encoder whose own `spec` is pinned to the files that it read.

    Each kind is imported only when it is asked for: a CPU replica never loads torch.
    """
    if spec.name == BILSTM:
        from hotroute.model.encoders.bilstm import BiLstmEncoder

        return BiLstmEncoder(spec, runtime.device)
    from hotroute.model.encoders.checkpoint import open_checkpoint

    checkpoint = open_checkpoint(spec)
    if runtime.device == "cuda":
        from hotroute.model.encoders.gpu import GpuEncoder

        half = runtime.precision == "fp16"
        return GpuEncoder(checkpoint, "cuda", half=half, capture=runtime.capture)
    from hotroute.model.encoders.cpu import CpuEncoder

    return CpuEncoder(checkpoint, int8=runtime.precision == "int8", threads=runtime.threads)


class Encoders:
    """Opens each encoder once, and forgets it when no version uses it."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._open = weakref.WeakValueDictionary[object, Encoder]()
        self._lock = threading.Lock()

    def open(self, spec: EncoderSpec) -> Encoder:
        # Not locked while it opens: one download must not hold up the jobs of another encoder.
        key = spec if spec.fingerprint or not spec.trained else object()
        with self._lock:
            encoder = self._open.get(key)
        encoder = encoder or open_encoder(spec, self.runtime)
        with self._lock:
            # If two threads opened the same encoder at once, every caller gets the first.
            self._open[key] = encoder = self._open.setdefault(encoder.spec, encoder)
        return encoder
