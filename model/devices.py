"""Choosing where the model runs."""

import importlib.metadata
import math
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hotroute.model.errors import DeviceError

DeviceChoice = Literal["auto", "cpu", "cuda"]
PrecisionChoice = Literal["auto", "fp32"]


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
    if device == "cpu" or (device == "auto" and not (_has_driver() and _torch_sees_gpu())):
        return Runtime("cpu", "fp32" if exact else "int8", threads)
    if not _torch_sees_gpu():
        raise DeviceError(
            f"The device is set to cuda, but torch {importlib.metadata.version('torch')} finds no "
            "GPU. Check the NVIDIA driver and that torch is a CUDA build, or use --device cpu."
        )
    return Runtime("cuda", "fp32" if exact else "fp16", threads)


def _has_driver() -> bool:
    """Spares a machine without a GPU the seconds and the memory of importing torch."""
    return Path("/dev/nvidiactl").exists() or shutil.which("nvidia-smi") is not None


def _torch_sees_gpu() -> bool:
    import torch

    return torch.cuda.is_available()


def usable_cores(quota_file: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    """The cores that this process may run on, within its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota, period = quota_file.read_text().split() if quota_file.is_file() else ("max", "1")
    return min(cores or 1, 1024 if quota == "max" else math.ceil(int(quota) / int(period)))
