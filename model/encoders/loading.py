"""Opening an encoder on the device that a runtime names."""

import threading
import weakref
from concurrent.futures import Future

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
        self._opening: dict[object, Future[Encoder]] = {}
        self._lock = threading.Lock()

    def open(self, spec: EncoderSpec) -> Encoder:
        """Callers who ask for the same one at once share one build, or its error."""
        key = spec if spec.fingerprint or not spec.trained else object()
        own = Future[Encoder]()
        with self._lock:
            if encoder := self._open.get(key):
                return encoder
            first = self._opening.setdefault(key, own)
        if first is not own:
            return first.result()
        try:
            # Not locked: one download must not hold up the users of another encoder.
            encoder = open_encoder(spec, self.runtime)
            with self._lock:
                # Two specs may name the same files. Every caller gets the first encoder.
                self._open[key] = encoder = self._open.setdefault(encoder.spec, encoder)
            own.set_result(encoder)
        except BaseException as error:
            own.set_exception(error)
            raise
        finally:
            with self._lock:
                del self._opening[key]
        return encoder
