import pytest
import torch

from hotroute.model import devices
from hotroute.model.devices import Runtime, choose_runtime, usable_cores
from hotroute.model.errors import DeviceError


@pytest.fixture
def gpu(monkeypatch):
    def present(there):
        monkeypatch.setattr(devices, "_has_driver", lambda: True)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: there)

    return present


def test_missing_gpu_is_not_silently_replaced_by_the_cpu(gpu):
    gpu(False)
    assert choose_runtime() == Runtime("cpu", "int8")
    with pytest.raises(DeviceError, match="--device cpu"):
        choose_runtime("cuda")


def test_gpu_is_not_left_idle_unless_asked(gpu):
    gpu(True)
    assert choose_runtime() == Runtime("cuda", "fp16")
    assert choose_runtime(precision="fp32") == Runtime("cuda", "fp32")
    assert choose_runtime("cpu", "fp32") == Runtime("cpu", "fp32")


@pytest.mark.parametrize(
    ("quota", "cores"), [("max 100000", 8), ("250000 100000", 3), ("10000 100000", 1), (None, 8)]
)
def test_container_quota_is_not_exceeded(tmp_path, monkeypatch, quota, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    if quota:
        (tmp_path / "cpu.max").write_text(quota)
    assert usable_cores(tmp_path / "cpu.max") == cores
