"""What the service does about its GPU, with a simulated one."""

import asyncio
import threading
from types import SimpleNamespace

import pytest
import torch

from hotroute.model.encoders import buckets
from hotroute.model.encoders.loading import Encoders, open_encoder
from hotroute.model.runtime.devices import Runtime
from hotroute.service.errors import Unavailable
from hotroute.service.http.routes.health import healthz, readyz
from hotroute.service.replica.footprint import encoder_bytes
from hotroute.service.worker.process import _stop_on_fault
from tests.model.simulated_cuda import simulated_cuda

GPU = Runtime("cuda", "fp16")


def test_dead_context_fails_both_probes_and_stops_a_worker():
    def fail():
        raise torch.AcceleratorError("CUDA error: an illegal memory access was encountered\nMore.")

    tenant = SimpleNamespace(replica=SimpleNamespace(encoders=Encoders(GPU)))
    call, stop = SimpleNamespace(tenants=tenant), threading.Event()
    with simulated_cuda():
        assert asyncio.run(healthz(call)).status_code == 200
        torch.cuda.default_stream().query = fail
        for probe in (healthz(call), readyz(tenant)):
            with pytest.raises(Unavailable, match=r"restarted: .*illegal memory access"):
                asyncio.run(probe)
        _stop_on_fault(GPU, stop)
    assert stop.is_set()


def test_budget_does_not_leave_out_an_encoders_buffers_and_graphs(monkeypatch):
    monkeypatch.setattr(buckets, "shapes", lambda limit: [buckets.Shape(1, 16)])
    with simulated_cuda():
        assert encoder_bytes(open_encoder(runtime=GPU)) == pytest.approx(290e6, rel=0.03)
