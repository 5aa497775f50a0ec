"""How long an import of the 25 source domains takes until all their slots are served.

python -m benchmarks.experts_import DATA_DIR CHECKOUT...

Each checkout serves alone. A tenth of each domain's rows is kept back to measure with.
"""

import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.compare import start
from benchmarks.experts_data import percents, read_domains, sample
from benchmarks.load import megabytes, show
from benchmarks.serving import batch_of, finish
from hotroute.model.experts.score import score
from hotroute.model.schema.answer import SlotValue
from tests.model.building import a_domain


def figures(service, name, rows):
    asked = {"enabled_domains": [name], "restrict": True}
    items = [{"utterance": row.utterance, **asked} for row in rows]
    results = service.http.post("/classify/batch", json={"items": items}).json()["results"]
    answers = (
        (
            each["intent"] and each["intent"]["name"],
            [SlotValue(s["name"], s["value"], s["start"], s["end"]) for s in each["slots"]],
        )
        for each in results
    )
    return score(rows, answers)


def main(data, *checkouts):
    domains = {n: sample(rows, None) for n, rows in read_domains(data, "experts/sources").items()}
    taught = [a_domain(name, tuple(rows[len(rows) // 10 :])) for name, rows in domains.items()]
    for checkout in checkouts:
        with ExitStack() as stack:
            service = start(stack, Path(checkout), "--refusal-rate", "0")
            started = time.perf_counter()
            reply = service.http.post("/domains/batch?wait=300", json=batch_of(taught))
            routable = time.perf_counter() - started
            finish(service, reply)
            took = time.perf_counter() - started
            show(f"{checkout}: s until routable, until slots are served", routable, took)
            scores = [figures(service, n, rows[: len(rows) // 10]) for n, rows in domains.items()]
            show(
                "  intent accuracy and slot F1, of all rows", *percents(sum(scores[1:], scores[0]))
            )
            show("  the same, as a mean of the domains", *np.mean(list(map(percents, scores)), 0))
            show("  the worker's MB", megabytes(*service.children()))


if __name__ == "__main__":
    main(*sys.argv[1:])
