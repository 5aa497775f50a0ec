"""`scripts/check-image` runs this inside the image, beside the image's own command."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import redis

PATIENCE = 300
FORMS = ("book a taxi to {}", "get me a cab to {} please", "I need a ride to {} now")
PLACES = ("the airport", "Leeds", "the station", "Oslo", "my office", "the harbour")


def wait_for(what, condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Waited {PATIENCE} s for {what}."
        time.sleep(0.5)
    return found


def is_ready():
    try:
        return http.get("/readyz").is_success
    except httpx.TransportError:
        return False


def succeeded(job_id):
    def ended():
        job = http.get(f"/jobs/{job_id}").raise_for_status().json()
        return job["status"] not in ("queued", "running") and job

    job = wait_for(f"job {job_id}", ended)
    assert job["status"] == "succeeded", job
    return job


def add(name, examples):
    reply = http.post("/domains", json={"name": name, "examples": examples})
    assert reply.is_success, reply.text
    return succeeded(reply.json()["id"])


def ride(form, place):
    start = form.index("{}")
    slot = {"name": "place", "start": start, "end": start + len(place)}
    return {"utterance": form.format(place), "intent": "book", "slots": [slot]}


def answer_with_slots():
    answer = http.post("/classify", json={"utterance": "book a taxi to Paris"}).json()
    return answer.get("slots") and answer


assert os.getuid() == 10001, f"It runs as user {os.getuid()}."
compilers = [name for name in ("cc", "gcc", "g++", "clang", "nvcc") if shutil.which(name)]
assert not compilers, f"The image has {compilers}."
routes = Path("/proc/net/route").read_text().splitlines()[1:]
assert not routes, f"There is a network: {socket.if_nameindex()}."
subprocess.run([sys.executable, "-m", "pip", "check"], check=True)

key = {"Authorization": f"Bearer {os.environ['HOTROUTE_ADMIN_KEY']}"}
http = httpx.Client(base_url="http://127.0.0.1:8000", headers=key, timeout=60, trust_env=False)
wait_for("the service to be ready", is_ready)
for page in ("/", "/docs"):
    assert "<html" in http.get(page, follow_redirects=True).raise_for_status().text

add("weather", ["will it rain today", "how cold is it outside", "what is the forecast"])
job = add("rides", [ride(form, place) for form in FORMS for place in PLACES])
succeeded(job["expert_job"])
answer = wait_for("slots to be served", answer_with_slots)
assert answer["domain"] == "rides", answer
assert [(slot["name"], slot["value"]) for slot in answer["slots"]] == [("place", "Paris")], answer

add("счёт", ["какой мой баланс", "сколько денег на счёте", "покажи остаток на карте"])
wait_for(
    "the multilingual encoder", lambda: "multilingual" in http.get("/readyz").json()["encoder"]
)

metrics = http.get("/metrics").raise_for_status().text
assert 'hotroute_domain_accuracy{domain="rides"}' in metrics, metrics
assert redis.Redis.from_url(os.environ["HOTROUTE_REDIS_URL"]).dbsize(), "Redis holds nothing."
assert not (Path.home() / ".cache/Microsoft").exists(), "ONNX Runtime's telemetry is on."
print("Answered:", answer)
