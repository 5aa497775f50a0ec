"""How soon an expert is live, and what it adds to an answer, through HTTP.

python -m benchmarks.experts_served DATA_DIR
"""

import itertools
import sys
import time

import numpy as np

from benchmarks.experts_data import read_domains, sample, texts
from benchmarks.load import seconds, show, wrk
from benchmarks.serving import body, redis_with, service_on
from tests.model.building import a_domain

SOURCE_ROWS = 4  # What a source learnt from does not change what attending to it costs.
TARGETS = ("alarm", "navigation", "reminder")


def main(data):
    sources, train, test = (
        read_domains(data, f"experts/{n}") for n in ("sources", "train", "test")
    )
    domains = [a_domain(name, tuple(sample(rows, SOURCE_ROWS))) for name, rows in sources.items()]
    with redis_with("expert-sources", domains) as redis, service_on(redis) as service:
        service.add("warm", ["the worker has loaded the model once this is done"], force=True)
        for name in TARGETS:
            rows, started = sample(train[name], 300), time.perf_counter()
            job = service.add(**body(a_domain(name, tuple(rows))), force=True)
            routable = time.perf_counter() - started
            beside = seconds(service.add, f"{name} plain", texts(rows[:100]), force=True)
            (report,) = service.get(f"/jobs/{job['expert_job']}", wait=600)["report"]["domains"]
            live = time.perf_counter() - started
            show(f"{name}, {len(rows)} rows: s to routable, to live", routable, live)
            show(
                "  s for an add of 100 meanwhile; experts attended",
                beside,
                len(report["attends_to"]),
            )

            medians = {name: [], f"{name} plain": []}
            for _, only in itertools.product(range(3), medians):
                fields = {"enabled_domains": [only], "restrict": True}
                bodies = [{"utterance": text, **fields} for text in texts(test[name])]
                medians[only].append(wrk(service.settings["port"], bodies, 1, 2)[1])
            show("  p50 ms with slots, without", *map(np.median, medians.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
