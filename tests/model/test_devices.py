import pytest
import torch

from hotroute.model.errors import DeviceError
from hotroute.model.runtime import devices
from hotroute.model.runtime.devices import Runtime, choose_runtime, usable_cores

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12040)"
OLD_CARD = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def gpu(monkeypatch):
    """A machine with a driver, on which torch's first kernel runs or fails as told."""

    def present(failure=None):
        def ones(size, device):
            if failure:
                raise RuntimeError(f"{failure}\nCUDA kernel errors might be reported later.")
            return torch.zeros(size)

        monkeypatch.setattr(devices, "_has_driver", lambda: True)
        monkeypatch.setattr(torch, "ones", ones)

    return present


@pytest.mark.parametrize("cause", [OLD_DRIVER, OLD_CARD])
def test_unusable_gpu_is_not_silently_replaced_by_the_cpu(gpu, caplog, cause):
    gpu(cause)
    assert choose_runtime() == Runtime("cpu", "int8")
    assert cause in caplog.text
    with pytest.raises(DeviceError, match="--device cpu") as raised:
        choose_runtime("cuda")
    assert cause in str(raised.value)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_real_torch_without_a_gpu_gives_its_cause():
    with pytest.raises(DeviceError, match=r"not compiled with CUDA|NVIDIA driver|No CUDA GPUs"):
        choose_runtime("cuda")


def test_machine_without_a_driver_gets_no_warning(monkeypatch, caplog):
    monkeypatch.setattr(devices, "_has_driver", lambda: False)
    assert choose_runtime().device == "cpu"
    assert not caplog.records


def test_gpu_is_not_left_idle_unless_asked(gpu):
    gpu()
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
