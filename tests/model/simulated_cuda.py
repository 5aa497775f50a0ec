"""A GPU for machines without one. Its tensors are computed on the CPU, and marked as on "cuda".

It checks the calls that Python makes, as CUDA would. What torch does inside one is not checked.
"""

import contextlib
import itertools
import threading
from types import SimpleNamespace

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

CUDA = torch.device("cuda")
_GENERATOR = torch.Generator
_MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "_parse_to"}
# Their second argument is a tensor of lengths, which must be on the host.
_PACKED = {"_pack_padded_sequence", "_pad_packed_sequence", "lstm"}


class DevicesMixed(AssertionError):
    """Not a RuntimeError, so that no fallback hides it."""


class Generator(_GENERATOR):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)

    def __init__(self, device="cpu"):
        self._device = torch.device(device)

    @property
    def device(self):
        return self._device


def on_gpu(value):
    if isinstance(value, _GENERATOR):
        return value.device == CUDA
    return getattr(value.untyped_storage(), "on_gpu", False)


def _leaves(values):
    for value in values:
        if isinstance(value, torch.Tensor | _GENERATOR):
            yield value
        elif isinstance(value, list | tuple):
            yield from _leaves(value)


def _marked(result):
    for tensor in _leaves([result]):
        tensor.untyped_storage().on_gpu = True  # The storage, so that views share the mark.
    return result


class SimulatedTensors(TorchFunctionMode):
    calls_on_gpu = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        if name in _MAY_MIX:
            return function(*args, **kwargs)
        if name == "__get__" and function.__self__.__name__ == "device" and on_gpu(args[0]):
            return CUDA
        if name in ("to", "cpu", "cuda", "pin_memory"):
            return self._move(name, *args, **kwargs)
        kwargs.pop("pin_memory", None)
        packed = name in _PACKED and isinstance(args[1], torch.Tensor)
        if packed and on_gpu(args[1]):
            raise DevicesMixed(f"{name} needs its lengths on the host")
        checked = [args[0], *args[2:]] if packed else args
        if name in ("__getitem__", "__setitem__") and on_gpu(args[0]):
            checked = args[:1] + args[2:]  # A tensor on a GPU takes indices from the host.
        given = list(_leaves([*checked, *kwargs.values()]))
        wanted = any(map(on_gpu, given))
        if (device := kwargs.get("device")) is not None:
            wanted = torch.device(device).type == "cuda"
            given = [each for each in given if isinstance(each, _GENERATOR)]
            kwargs["device"] = "cpu" if wanted else device
        # A single number on the host goes with any device.
        if any(on_gpu(e) != wanted and (isinstance(e, _GENERATOR) or e.dim()) for e in given):
            raise DevicesMixed(f"{name} was given arguments on both the GPU and the host")
        if wanted and name in ("numpy", "__array__"):
            raise DevicesMixed("NumPy cannot read a tensor on the GPU")
        result = function(*args, **kwargs)
        if wanted:
            SimulatedTensors.calls_on_gpu += 1
            _marked(result[0] if packed and name != "lstm" else result)
        return result

    def _move(self, name, tensor, *args, copy=False, **kwargs):
        if name == "pin_memory":
            return tensor
        device, dtype, *_ = torch._C._nn._parse_to(*(args if name == "to" else [name]), **kwargs)
        wanted = on_gpu(tensor) if device is None else device.type == "cuda"
        moved = tensor.to(dtype or tensor.dtype, copy=copy or wanted != on_gpu(tensor))
        return _marked(moved) if wanted else moved


class Recording(TorchDispatchMode):
    """As a CUDA graph does, it repeats the same operators on the same tensors, without Python."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **(kwargs or {}))
        if isinstance(result, int | float):
            raise RuntimeError(f"{operator} would wait for the device")
        self.calls.append((operator, args, kwargs or {}, result))
        return result

    def capture_begin(self, pool, capture_error_mode):
        self.__enter__()

    def capture_end(self):
        self.__exit__(None, None, None)

    def replay(self):
        with torch._C.DisableTorchFunction():
            self._repeat()

    def _repeat(self):
        for operator, args, kwargs, recorded in self.calls:
            fresh = operator(*args, **kwargs)
            pairs = zip(recorded, fresh, strict=True) if isinstance(fresh, tuple | list) else None
            for old, new in pairs or [(recorded, fresh)]:
                if old.data_ptr() != new.data_ptr():
                    old.copy_(new)


class Stream(SimpleNamespace):
    """All work is done at once, so there is nothing to wait for."""

    def query(self, *_):
        return None

    synchronize = wait_stream = record_event = query


@contextlib.contextmanager
def simulated_cuda():
    """It gives the list of the streams that were entered. Threads started inside see it too."""
    numbers, entered, default = itertools.cycle(range(1, 33)), [], Stream(cuda_stream=0)
    run, fork_rng = threading.Thread.run, torch.random.fork_rng

    def run_simulated(thread):
        with SimulatedTensors():
            run(thread)

    stand_ins = {
        "Stream": lambda: Stream(cuda_stream=next(numbers)),
        "stream": lambda stream: contextlib.nullcontext(entered.append(stream.cuda_stream)),
        "current_stream": lambda: default,
        "default_stream": lambda: default,
        "CUDAGraph": Recording,
        "graph_pool_handle": object,
        "synchronize": lambda: pytest.fail("Waiting for the whole device stalls serving."),
        "empty_cache": lambda: None,
        "current_device": lambda: 0,
        "manual_seed": lambda seed: None,
        "is_bf16_supported": lambda including_emulation: False,
    }
    with pytest.MonkeyPatch.context() as patch, SimulatedTensors():
        for name, stand_in in stand_ins.items():
            patch.setattr(torch.cuda, name, stand_in)
        patch.setattr(torch, "Generator", Generator)
        patch.setattr(torch.random, "fork_rng", lambda devices: fork_rng([]))
        patch.setattr(threading.Thread, "run", run_simulated)
        yield entered
