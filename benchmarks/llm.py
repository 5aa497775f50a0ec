"""Standing in front of a language model whose answers are replayed.

python -m benchmarks.llm DATA_DIR [--only served shuffles bots drift hanging] [--streams gpt4 ...]

`served` and `hanging` go through HTTP, to a service that asks a local server. The others run the
same engine in this process.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from benchmarks.data import parser_of
from benchmarks.llm_streams import drifting, router_for, streams
from benchmarks.load import show
from benchmarks.serving import empty_redis
from tests.llm_server import LlmServer
from tests.processes import Service

AFTER_THE_TURN = 2_000


def in_process(stream, max_error=0.05):
    router = router_for(stream, llm=stream.teacher(), max_error=max_error)
    answers = router.classify_batch(row["utterance"] for row in stream.rows)
    return [(answer.domain, answer.stage != "llm") for answer in answers], router.savings()


def report(label, runs):
    print(label)
    for key in runs[0]:
        show(f"  {key}: mean, then each", np.mean([r[key] for r in runs]), *(r[key] for r in runs))


@contextmanager
def service_for(stream):
    with (
        empty_redis() as redis,
        LlmServer(stream.teacher()) as model,
        Service(redis_url=redis.url, llm_url=model.url, llm_model="replay") as service,
    ):
        service.add_all([{"name": name, "examples": own} for name, own in stream.domains.items()])
        yield service, model


def send(service, rows):
    """One at a time, as fast as they are answered."""
    replies = (service.classify(row["utterance"]) for row in rows)
    return [(r["domain"], r.get("stage") != "llm" and not r["defer"]) for r in replies]


def served(options, makers):
    for name in options.streams:
        stream, started = makers[name]().shuffled(0), time.monotonic()
        with service_for(stream) as (service, _):
            report(f"{name}, through HTTP", [stream.figures(send(service, stream.rows))])
            said = service.get("/llm")
            print({key: said[key] for key in ("saved", "error", "interval", "audits")})
            versions = len(service.get("/versions", limit=1000)["versions"])
            print(f"{versions} versions, {time.monotonic() - started:.0f} s", flush=True)
            if "hanging" in options.only and name == options.streams[0]:
                hanging(service, _, stream)


def hanging(service, model, stream):
    """The p99 of local answers, sent 100 a second, while the model answers and while it hangs."""

    def timed(row):
        started, reply = time.perf_counter(), service.classify(row["utterance"], log=False)
        return time.perf_counter() - started, reply.get("stage") != "llm" and not reply["defer"]

    found = {"answer": [], "hang": []}
    with ThreadPoolExecutor(200) as pool:
        for turn in range(4):
            model.mode, sent = list(found)[turn // 2], []
            for row in stream.rows[turn * 300 : (turn + 1) * 300]:
                sent.append(pool.submit(timed, row))
                time.sleep(0.01)
            found[model.mode] += sent
        times = [[f.result()[0] for f in own if f.result()[1]] for own in found.values()]
    well, hung = (1e3 * np.percentile(own, 99) for own in times)
    show("local answers: with the model well, and hanging", *map(len, times))
    show("their p99, ms; ratio", well, hung, hung / well)


def shuffles(options, makers):
    for name in options.streams:
        stream, runs = makers[name](), []
        for seed in options.seeds:
            answers, said = in_process(shuffled := stream.shuffled(seed))
            own = {"its own estimate": 100 * said.error, "its upper end": 100 * said.interval[1]}
            runs.append(shuffled.figures(answers) | own)
        report(name, runs)


def bots(options, makers):
    for name in ("sofmattress", "curekart"):
        for max_error in (0.05, 0.1):
            each = (makers[name]().shuffled(seed) for seed in options.seeds[:5])
            report(f"{name} at {max_error}", [s.figures(in_process(s, max_error)[0]) for s in each])


def drift(options, _):
    for seed in options.seeds[:3]:
        stream = drifting(options.data, "banking77", seed)
        pairs = list(zip(in_process(stream)[0], stream.rows, strict=True))[-AFTER_THE_TURN:]
        errors = [domain != row["llm"] for (domain, is_local), row in pairs if is_local]
        show("after the turn: saved, error", 100 * len(errors) / len(pairs), 100 * np.mean(errors))


def main():
    studies = {each.__name__: each for each in (served, shuffles, bots, drift)}
    parser = parser_of(__doc__, [*studies, "hanging"])
    parser.add_argument("--streams", nargs="+", default=["gpt4", "true", "strays"])
    parser.add_argument("--seeds", nargs="+", type=int, default=range(20))
    options = parser.parse_args()
    for study in filter(studies.__contains__, options.only):
        studies[study](options, streams(options.data, "test"))


if __name__ == "__main__":
    main()
