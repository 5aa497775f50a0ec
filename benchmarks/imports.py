"""A first import of many domains beside another checkout's, and an add after it, through HTTP.

python -m benchmarks.imports DATA_DIR OTHER_CHECKOUT [--domains 10000] [--patience 4]

The other checkout's large import is stopped once it has taken `patience` times as long as this
one's. Its time is then a lower bound, and the ratio an upper bound.
"""

import argparse
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.compare import HERE, start
from benchmarks.data import load
from benchmarks.load import seconds, show
from benchmarks.scale import extended
from benchmarks.serving import batch_of, body

FEW = 100
ADDS = 9


def first_import(service, domains, limit=np.inf):
    """Seconds until it is served, and whether it was within the limit."""
    batch, started = batch_of(domains), time.perf_counter()
    job = service.http.post("/domains/batch", json=batch).raise_for_status().json()
    while job["status"] in ("queued", "running") and time.perf_counter() - started < limit:
        job = service.http.get(f"/jobs/{job['id']}?wait=2").raise_for_status().json()
    assert job["status"] in ("queued", "running", "succeeded"), job
    return time.perf_counter() - started, job["status"] == "succeeded"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("--domains", type=int, default=10_000)
    parser.add_argument("--patience", type=float, default=4)
    options = parser.parse_args()
    skills, clinc = (load(options.data, name).domains for name in ("alexa_skills", "clinc150"))
    few, many = extended(skills, FEW), extended(skills, options.domains - ADDS - 1)
    with ExitStack() as stack:
        services = [start(stack, checkout) for checkout in (options.other, HERE, HERE)]
        *_, (ours, _) = map(first_import, services, (few, few, many))
        # The first add also loads the model, so it is not counted.
        took = [
            [seconds(each.add, **body(domain), force=True) for each in services]
            for domain in clinc[: ADDS + 1]
        ]
    other, small, large = np.median(took[1:], 0)
    show(f"an add at {FEW} domains, s: other, this, ratio", other, small, small / other)
    show(f"an add, s: at {FEW}, at {options.domains:,}, ratio", small, large, large / small)
    with ExitStack() as stack:
        theirs, ended = first_import(start(stack, options.other), many, options.patience * ours)
        label = f"a first import, s: other{'' if ended else ' (stopped)'}, this, ratio"
        show(label, theirs, ours, ours / theirs)


if __name__ == "__main__":
    main()
