"""Opening an encoder on the device that a runtime names."""

from hotroute.model.devices import Runtime
from hotroute.model.encoders.base import DEFAULT_ENCODER, Encoder, EncoderSpec

_DEFAULT_SPEC = EncoderSpec(DEFAULT_ENCODER)
_DEFAULT_RUNTIME = Runtime()


def open_encoder(spec: EncoderSpec = _DEFAULT_SPEC, runtime: Runtime = _DEFAULT_RUNTIME) -> Encoder:
    """An encoder whose own `spec` is pinned to the files that it read.

    Each kind is imported only when it is asked for: a CPU replica never loads torch.
    """
    from hotroute.model.encoders.checkpoint import open_checkpoint

    checkpoint = open_checkpoint(spec)
    from hotroute.model.encoders.cpu import CpuEncoder

    return CpuEncoder(checkpoint, int8=runtime.precision == "int8", threads=runtime.threads)
