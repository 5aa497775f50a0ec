import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from hotroute.model.encoders import loading
from hotroute.model.encoders.base import EncoderSpec
from hotroute.model.errors import EncoderError
from hotroute.model.runtime.devices import Runtime


class Opened:
    def __init__(self, spec):
        self.spec = spec


def test_concurrent_opens_build_one_encoder_and_hold_up_no_other(monkeypatch):
    built, go, encoders = [], threading.Event(), loading.Encoders(Runtime())

    def build(spec, _):
        built.append(spec.name)
        assert spec.name == "quick" or go.wait(30)
        return Opened(spec)

    monkeypatch.setattr(loading, "open_encoder", build)
    with ThreadPoolExecutor(8) as pool:
        opening = [pool.submit(encoders.open, EncoderSpec("slow")) for _ in range(8)]
        assert not wait(opening, 0.1).done
        encoders.open(EncoderSpec("quick"))
        go.set()
    assert len({each.result() for each in opening}) == 1
    assert sorted(built) == ["quick", "slow"]


def test_failed_open_is_tried_again(tmp_path, monkeypatch):
    encoders, spec = loading.Encoders(Runtime()), EncoderSpec(str(tmp_path))
    with pytest.raises(EncoderError):
        encoders.open(spec)
    monkeypatch.setattr(loading, "open_encoder", lambda spec, _: Opened(spec))
    assert encoders.open(spec).spec == spec
