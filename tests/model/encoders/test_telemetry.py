"""No library reports its use. None of these tests lets one start with its reports on."""

import subprocess
import sys

import onnxruntime
import pytest
from huggingface_hub import constants

from hotroute.model.encoders import cpu, hub
from hotroute.model.errors import EncoderError
from hotroute.model.runtime import telemetry
from tests.processes import environment

PROGRAM = """
import os, sys
import {}
assert not {{"onnxruntime", "huggingface_hub"}} & sys.modules.keys()
print(os.environ["ORT_DISABLE_TELEMETRY"], os.environ["HF_HUB_DISABLE_TELEMETRY"])
"""


@pytest.mark.parametrize("module", ["hotroute.model", "hotroute.service.cli"])
def test_the_switches_are_set_before_either_library_loads(module):
    env = {name: value for name, value in environment().items() if "TELEMETRY" not in name}
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM.format(module)], env=env)
    assert printed.split() == [b"1", b"1"]


@pytest.mark.parametrize(("value", "is_off"), [("1", True), ("0", False)])
def test_a_library_that_loaded_first_is_told_by_a_call(monkeypatch, tmp_path, value, is_off):
    calls = []
    for variable in (telemetry.ONNX_RUNTIME, telemetry.HUB):
        monkeypatch.setenv(variable, value)
    monkeypatch.setattr(onnxruntime, "disable_telemetry_events", lambda: calls.append("off"))
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *_, **__: calls.append("session"))
    cpu._session(b"")
    assert calls == (["off", "session"] if is_off else ["session"])

    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(EncoderError):
        hub.fetch("absent/model", None, ["config.json"])
    assert is_off == constants.HF_HUB_DISABLE_TELEMETRY
