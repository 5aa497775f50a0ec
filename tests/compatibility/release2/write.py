"""How stores.tar.xz was written. It runs only in a checkout of release 0.2.0 (cd775ee):

PYTHONPATH=.typing:. python write.py FOLDER && tar -C FOLDER -c . | xz -9 > stores.tar.xz
"""

import json
import subprocess
import sys
from pathlib import Path

from tests.processes import HOTROUTE, Service, Worker
from tests.redis_server import RedisServer
from tests.utterances import GIFT_CARDS, LAUNDRY, PLANTS, RIDES

SHOP = "/routers/shop"
LESSON = {"utterance": "my socks are still wet", "domain": "laundry", "learn": True}
MORE = {"name": "rides", "examples": ["fetch me a minicab"]}
QUEUED = {
    "add": ("POST", "/domains", {"name": "gifts", "examples": GIFT_CARDS}),
    "rename": ("PATCH", "/domains/rides", {"name": "taxi"}),
    "feedback": ("POST", "/feedback", LESSON),
    "import": ("POST", SHOP + "/domains/batch", {"domains": [MORE], "merge": "append"}),
    "delete": ("DELETE", SHOP + "/domains/plants", None),
    "review": ("POST", SHOP + "/review", None),
    "rebuild": ("POST", SHOP + "/rebuild", {}),
    "copy": ("POST", SHOP + "/copy", {"to": "live"}),
    "erase": ("DELETE", "/routers/gone", None),
}


def fill(folder, **location):
    settings = {"no_auto_rebuild": True, "review_after": 0, **location}
    with Service("--no-worker", admin_key="k" * 32, traffic_days=3650, **settings) as service:

        def send(method, path, body=None):
            return service.http.request(method, path, json=body).raise_for_status().json()

        with Worker(**settings):
            service.add("music", ["play some jazz"])  # A base trained on so little packs well.
            for name, examples in {"rides": RIDES, "laundry": LAUNDRY, "plants": PLANTS}.items():
                service.add(name, examples)
            send("PUT", SHOP, {"refusal_rate": 0.05})
            send("PUT", "/routers/gone", {})
            service.write("POST", "/routers/default/copy", {"to": "shop"})
            messages = [{"utterance": text} for text in [*GIFT_CARDS, "I need a taxi"]]
            send("POST", SHOP + "/traffic", {"items": messages})
            service.write("POST", SHOP + "/review")
            label = {"utterance": "I need a taxi", "domain": "rides"}
            service.write("POST", SHOP + "/feedback/batch", {"items": [label], "sample": True})
        recorded = {"key": send("POST", SHOP + "/keys", {"role": "api"})}
        recorded |= {part: send("GET", f"{SHOP}/{part}") for part in ("traffic", "review")}
        recorded["accuracy"] = send("GET", SHOP + "/accuracy")
        replies = {name: send(*request) for name, request in QUEUED.items()}
        recorded["jobs"] = {name: each.get("job", each)["id"] for name, each in replies.items()}
    (folder / "recorded.json").write_text(json.dumps(recorded))


out = Path(sys.argv[1])
fill(out / "sqlite", data_dir=out / "sqlite")
backup = ["backup", out / "backup", "--all-routers", "--data-dir", out / "sqlite"]
subprocess.run([*HOTROUTE, *backup], check=True)
(out / "sqlite/hotroute.reserve").unlink()
with RedisServer(out / "redis", "--appendonly", "no", "--rdbcompression", "no") as server:
    fill(out / "redis", redis_url=server.url)
    server.command("SAVE")
for name in ("redis.log", "redis.conf"):
    (out / "redis" / name).unlink()
