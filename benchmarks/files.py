"""Each reader's time and memory, and refusals over HTTP. python -m benchmarks.files [PART]"""

import argparse
import gc
import os
import random
import re
import subprocess
import sys
import threading
import time
import tracemalloc

import numpy as np

from hotroute.service.child import request_line
from hotroute.service.formats import child, read_upload
from hotroute.service.settings import Settings
from tests.file_writers import WRITERS, Writer, alexa_templates, examples
from tests.hard_files import PAST_A_LIMIT
from tests.processes import Service, demo_domains

USUAL = 1_000
PER_LABEL = 50


def seconds_each(filename, data, times):
    """In CPU time. The results stay until the end, so both sizes pay for as much fresh memory."""
    started = time.process_time()
    results = [read_upload(filename, data) for _ in range(times)]
    return (time.process_time() - started) / len(results)


def peak_bytes(filename, data):
    tracemalloc.start()
    read_upload(filename, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def scaling(only=""):
    gc.disable()  # As the commands and the service do while they read.
    print("| format | usual, ms | ten times, ms | ratio | usual, MB | ten times, MB | ratio |")
    print("|---|---|---|---|---|---|---|")
    templates = {"Alexa, as many values as templates": Writer("a.json", alexa_templates, "")}
    for name, writer in (WRITERS | templates).items():
        if not re.search(only, name):
            continue
        rows = (examples(random.Random(0), n, n // PER_LABEL) for n in (USUAL, 10 * USUAL))
        filename, (usual, large) = writer.filename, map(writer.write, rows)
        turns = [
            (seconds_each(filename, usual, 10), seconds_each(filename, large, 1)) for _ in range(5)
        ]
        time1, time10 = np.min(turns, axis=0)
        peak1, peak10 = peak_bytes(filename, usual), peak_bytes(filename, large)
        gc.collect()
        times = f"{time1 * 1e3:,.0f} | {time10 * 1e3:,.0f} | {time10 / time1:.1f}"
        sizes = f"{peak1 / 1e6:.1f} | {peak10 / 1e6:.0f} | {peak10 / peak1:.1f}"
        print(f"| {name} | {times} | {sizes} |", flush=True)


def child_cost(filename, data):
    """The CPU seconds and peak resident megabytes of the process that reads it."""
    request = {"filename": filename, "no_slots": False, "out_of_scope": []}
    line = request_line(request, len(data), Settings())
    # A fresh parent, since a child's peak starts from its parent's.
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "u = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(u.ru_utime + u.ru_stime, u.ru_maxrss)"
    )
    command = [sys.executable, "-c", script, sys.executable, "-m", child.__name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(line + data)
        process.stdin.flush()
        seconds, kibibytes = map(float, process.stdout.read().split())
    return seconds, kibibytes * 1024 / 1e6


def upload(service, filename, data):
    started = time.perf_counter()
    reply = service.http.post("/files", params={"filename": filename}, content=data)
    return reply, time.perf_counter() - started


def p99_ms(service, going):
    seconds = []
    while going():
        started = time.perf_counter()
        service.classify("do I need a coat in Oslo")
        seconds.append(time.perf_counter() - started)
    return np.percentile(seconds, 99) * 1e3


def refusals(only=""):
    with Service(no_worker=True) as service:
        print("| file | kB | refused after, s | CPU, s | MB |\n|---|---|---|---|---|")
        for name, (make, says) in PAST_A_LIMIT.items():
            if not re.search(only, name):
                continue
            filename, data = make()
            reply, seconds = upload(service, filename, data)
            assert re.search(says, reply.json()["error"]["message"]), reply.text
            cost = "{:.2f} | {:.0f}".format(*child_cost(filename, data))
            print(f"| {name} | {len(data) / 1e3:,.0f} | {seconds:.2f} | {cost} |", flush=True)


def serving():
    with Service() as service:
        service.add_all(demo_domains())
        data = WRITERS["CSV"].write(examples(random.Random(0), 1_000_000, 1000))
        until = time.monotonic() + 5
        idle, replies = p99_ms(service, lambda: time.monotonic() < until), []
        sending = threading.Thread(target=lambda: replies.append(upload(service, "a.csv", data)))
        sending.start()
        busy, [(reply, seconds)] = p99_ms(service, sending.is_alive), replies
        print(
            f"A CSV of a million rows, {len(data) / 1e6:.0f} MB: {reply.status_code} after "
            f"{seconds:.0f} s, in {child_cost('a.csv', data)[1]:.0f} MB. Another client's p99 "
            f"is {busy:.1f} ms, and {idle:.1f} ms when idle. Load average: {os.getloadavg()[0]:.1f}"
        )


def main():
    parts = {"scaling": scaling, "refusals": refusals, "serving": serving}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--only", default="", help="A regex for the rows of the tables.")
    asked = parser.parse_args()
    for part in [parts[asked.part]] if asked.part else parts.values():
        part() if part is serving else part(asked.only)


if __name__ == "__main__":
    main()
