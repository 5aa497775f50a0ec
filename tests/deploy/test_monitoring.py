"""A real Prometheus scrapes a service that has the compose file's settings."""

import json
import re
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import yaml

from tests.llm_server import LlmServer
from tests.processes import Service, program
from tests.redis_server import RedisServer, free_port
from tests.stores import eventually
from tests.utterances import LAUNDRY, RIDES, variations

PROJECT = Path(__file__).parents[2]
DEPLOY = PROJECT / "deploy"
KEY = "scraping-key"
VARIABLES = {"$job": "hotroute", "$router": "default|", "$domain": ".*", "$__rate_interval": "1m"}


def read(path):
    return yaml.safe_load(path.read_text())


def expressions(value):
    if isinstance(value, dict):
        yield from [value["expr"]] if "expr" in value else expressions(list(value.values()))
    elif isinstance(value, list):
        for each in value:
            yield from expressions(each)


@contextmanager
def prometheus(folder, service):
    config = read(DEPLOY / "prometheus/prometheus.yml")
    config["global"] = {"scrape_interval": "250ms", "evaluation_interval": "250ms"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = [{"targets": [service.url[len("http://") :]]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    (folder / "hotroute-key").write_text(KEY)
    address = f"127.0.0.1:{free_port()}"
    command = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=error"]
    shipped = read(PROJECT / "docker-compose.yml")["services"]["prometheus"]["command"]
    command += [flag for flag in shipped if flag.startswith("--web.")]
    command = [program("prometheus"), *command, f"--web.listen-address={address}"]

    def query(expression):
        with suppress(httpx.TransportError):
            url = f"http://{address}/api/v1/query"
            page = {"Origin": "https://page.example"}
            reply = httpx.post(url, data={"query": expression}, headers=page, trust_env=False)
            assert "access-control-allow-origin" not in reply.headers
            assert reply.status_code in (200, 503), reply.text
            return reply.is_success and reply.json()["data"]["result"]
        return None

    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield query
        finally:
            process.kill()


def compose_settings():
    given = read(PROJECT / "docker-compose.yml")["services"]["hotroute"]["environment"]
    return {name.removeprefix("HOTROUTE_").lower(): v for name, v in given.items() if v}


def exercise(service):
    items = [{"utterance": f"{text} now", "log": False} for text in RIDES] * 6
    service.http.post("/classify/batch", json={"items": items}).raise_for_status()
    service.classify("I need a taxi", llm=False)
    for domain in ("rides", "laundry"):
        service.http.post("/feedback", json={"utterance": "I need a taxi", "domain": domain})


def test_every_query_of_the_dashboard_and_series_of_the_rules_has_an_answer(tmp_path):
    program("prometheus")
    marked = [
        {"utterance": text, "intent": text[:4], "slots": [{"name": "kind", "start": 5, "end": 9}]}
        for text in variations(["book taxi", "stop tram"], ["now", "soon", "today", "later", "too"])
    ]
    with (
        RedisServer(tmp_path / "redis") as redis,
        LlmServer(lambda _: "rides") as llm,
        Service(
            **compose_settings() | {"redis_url": redis.url, "admin_key": KEY},
            **{"llm_url": llm.url, "llm_model": "any", "max_error": 0.2},
        ) as service,
        prometheus(tmp_path, service) as query,
    ):
        domains = {"rides": RIDES + marked, "laundry": LAUNDRY}
        job = service.add_all([{"name": n, "examples": e} for n, e in domains.items()])
        service.get(f"/jobs/{job['expert_job']}", wait=300)
        sample = {"items": [{"utterance": "a cab please", "domain": "rides"}] * 50, "sample": True}
        service.write("POST", "/feedback/batch", sample)
        eventually(lambda: exercise(service) or service.get("/llm")["interval"])
        eventually(lambda: query("hotroute_feedback_total") and query("hotroute_slot_f1"), 60)
        exercise(service)

        dashboard = set(expressions(json.loads((DEPLOY / "grafana/hotroute.json").read_text())))
        rules = set(expressions(read(DEPLOY / "prometheus/rules.yml")))
        series = set(re.findall(r"[\w:]*hotroute_[\w:]+", " ".join(rules)))
        assert len(dashboard) > 20 and len(series) > 10
        for expression in dashboard | series:
            for variable, value in VARIABLES.items():
                expression = expression.replace(variable, value)
            eventually(lambda wanted=expression: query(wanted))
        for expression in rules:
            assert isinstance(query(expression), list)
        scraped = query("hotroute_domain_accuracy")
        accuracy = {each["metric"]["domain"]: float(each["value"][1]) for each in scraped}
        assert accuracy == {d["name"]: d["accuracy"] for d in service.get("/domains")["domains"]}
