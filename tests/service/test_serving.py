"""`hotroute serve` from its start to its restart."""

import socket
import subprocess

import pytest
import torch

from hotroute.service.history.log import History
from hotroute.service.store import open_store
from tests.processes import HOTROUTE, Service, demo_domains, environment
from tests.redis_server import RedisServer
from tests.stores import eventually
from tests.utterances import LAUNDRY, PLANTS, RIDES

CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
)


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_the_whole_flow_with_exemplars_from_redis_after_a_restart(tmp_path, device):
    with (
        RedisServer(tmp_path) as redis,
        Service(redis_url=redis.url, device=device, no_auto_rebuild=True) as service,
        open_store(redis.url, tmp_path) as store,
    ):
        assert service.classify(RIDES[0])["status"] == "out_of_scope"
        service.add_all(demo_domains())
        before, first = History(store).latest().content, service.add("rides", RIDES)
        after, answer = History(store).latest().content, service.classify("I need a taxi")
        assert (first["device"], answer["domain"]) == (device, "rides")
        # Blobs are named by their hashes, so this says bit for bit.
        assert after.base == before.base
        assert {name: after.domains[name] for name in before.domains} == before.domains
        assert service.metric("hotroute_domain_accuracy")["rides"] == 1
        assert service.metric("hotroute_model_version") == first["model_version"]
        assert f"device {device}" in service.output() and "store redis" in service.output()

        service.write("POST", "/versions/1/restore")
        assert service.stop() == 0
        redis.restart()
        service.start()
        # The new worker has only Redis to take its negatives from, and trains the very same row.
        service.add("rides", RIDES)
        again = service.classify("I need a taxi")
        assert again["domain"] == "rides"
        if device == "cpu":
            assert History(store).latest().content == after
            assert again == answer | {"model_version": 4}


def test_a_store_grown_from_one_example_rebuilds_itself_and_outlives_its_flags(tmp_path):
    seed = tmp_path / "seed.csv"
    seed.write_text(f"text,label\n{RIDES[0]},rides\n")
    with Service(seed) as service:
        assert service.classify("get me a ride")["domain"] == "rides"
        service.add("laundry", LAUNDRY)
        (rebuild,) = (job for job in service.get("/jobs")["jobs"] if job["kind"] == "rebuild")
        service.get(f"/jobs/{rebuild['id']}", wait=300)
        service.add("plants", PLANTS)
        assert service.get("/jobs", limit=1)["jobs"][0]["kind"] == "add"
        answers = [service.classify(text) for text in ("is my wash done", "water the roses")]
        assert [answer["domain"] for answer in answers] == ["laundry", "plants"]

        service.kill()
        service.arguments += ["--no-worker", "--recipe", "paper"]
        service.start()
        assert [service.classify(t) for t in ("is my wash done", "water the roses")] == answers
        assert "left alone" in service.output() and "POST /rebuild" in service.output()
        eventually(lambda: service.output().count("Serving 3 domains"))
        assert "libtorch" not in service.memory_map()


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["--host", "0.0.0.0"], {}, "HOTROUTE_ADMIN_KEY"),
        (["--refusal-rate", "2"], {}, "--refusal-rate"),
        ([], {"max_domains": "many"}, "HOTROUTE_MAX_DOMAINS"),
        (["--redis-url", "redis://127.0.0.1", "--data-dir", "."], {}, "not both"),
        (["--redis-url", "127.0.0.1:6379"], {}, "redis://"),
        (["--port", "{taken}"], {}, "--port"),
        (["--data-dir", "{file}"], {}, "file"),
        (["--encoder", "{folder}"], {}, "config.json"),
        (["missing.csv"], {}, "missing.csv"),
        pytest.param(
            ["--device", "cuda"],
            {},
            "no GPU",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU"),
        ),
    ],
)
def test_a_start_that_cannot_work_says_why(tmp_path, arguments, variables, cause):
    (tmp_path / "file").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        places = {"taken": taken.getsockname()[1], "file": tmp_path / "file", "folder": tmp_path}
        ended = subprocess.run(
            [*HOTROUTE, "serve", "--no-worker", *(each.format(**places) for each in arguments)],
            env=environment(port=0, data_dir=tmp_path / "store", **variables),
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert ended.returncode and cause in ended.stderr and "Traceback" not in ended.stderr
