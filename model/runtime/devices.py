"""Choosing where the model runs."""

import importlib.metadata
import logging
import math
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hotroute.model.errors import DeviceError

DeviceChoice = Literal["auto", "cpu", "cuda"]
PrecisionChoice = Literal["auto", "fp32"]

_log = logging.getLogger(__name__)
_REMEDY = (
    "Install a build of torch that suits the driver and the card (see docs/gpu.md), "
    "or use --device cpu."
)


@dataclass(frozen=True)
class Runtime:
    """Where and how exactly the encoder runs in this process."""

    device: Literal["cpu", "cuda"] = "cpu"
    precision: Literal["int8", "fp16", "fp32"] = "int8"
    threads: int = 0
    """Threads for the CPU encoder; 0 takes every core that the process may use."""
    capture: bool = True
    """Whether a GPU encoder captures CUDA graphs. A process that also trains must not."""


def choose_runtime(
    device: DeviceChoice = "auto", precision: PrecisionChoice = "auto", threads: int = 0
) -> Runtime:
    exact = precision == "fp32"
    if device == "cuda" or (device == "auto" and _has_driver()):
        problem = _gpu_problem()
        if problem is None:
            return Runtime("cuda", "fp32" if exact else "fp16", threads)
        cause = f"torch {importlib.metadata.version('torch')} finds no GPU to use: {problem}"
        if device == "cuda":
            raise DeviceError(f"The device is set to cuda, but {cause}. {_REMEDY}")
        _log.warning("Running on the CPU. There is an NVIDIA driver, but %s. %s", cause, _REMEDY)
    return Runtime("cpu", "fp32" if exact else "int8", threads)


def configure_process(runtime: Runtime) -> None:
    """Set what torch keeps for a whole process. Commands call this, and the library never does."""
    if runtime.device == "cuda":
        import torch

        # On an H100 torch prefers cuDNN's attention, which compiles anew for every shape that it
        # meets, and tuning meets hundreds. The memory-efficient kernel is fused too, and does not.
        torch.backends.cuda.enable_cudnn_sdp(False)


def device_fault(runtime: Runtime) -> str | None:
    """Why this process can no longer use its GPU, if so. It does not wait for the device.

    After an error such as an illegal access, every CUDA call fails until the process ends.
    """
    if runtime.device == "cuda":
        import torch

        try:
            torch.cuda.default_stream().query()
        except RuntimeError as error:
            return f"The GPU has failed, and this process must be restarted: {_cause(error)}."
    return None


def _has_driver() -> bool:
    """Spares a machine without a GPU the seconds and the memory of importing torch."""
    return Path("/dev/nvidiactl").exists() or shutil.which("nvidia-smi") is not None


def _gpu_problem() -> str | None:
    """Run one kernel. `is_available` gives no cause, and is true of a card that is too old."""
    try:
        import torch

        torch.ones(1, device="cuda").add(1).item()
    except Exception as error:  # By the cause, it is an AssertionError, a RuntimeError or other.
        return _cause(error)
    return None


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def usable_cores(quota_file: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    """The cores that this process may run on, within its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota, period = quota_file.read_text().split() if quota_file.is_file() else ("max", "1")
    return min(cores or 1, 1024 if quota == "max" else math.ceil(int(quota) / int(period)))
