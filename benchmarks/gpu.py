"""The model's speed on one device, beside sentence-transformers if that is installed.

python -m benchmarks.gpu ENCODER_FOLDER [--device cpu] [--domains 1000] [--peer PYTHON]

It needs no data, no service and no network: utterances are made of the background texts' words.
`Router` runs without CUDA graphs and a replica with them, so each has figures of its own.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from hotroute.model import Router
from hotroute.model.answer.batch import Batch
from hotroute.model.answer.pipeline import answer, answer_all, try_out
from hotroute.model.encoders.background import background_texts
from hotroute.model.encoders.loading import Encoders, open_encoder
from hotroute.model.library.file import SavedRouter
from hotroute.model.routing.cuda_ranking import cuda_ranker
from hotroute.model.routing.ranking import cpu_ranker, eligible_rows
from hotroute.model.runtime.devices import Runtime, choose_runtime, configure_process
from hotroute.model.schema.query import Query

WORDS = sorted({word for text in background_texts() for word in text.split()})
BATCH = 1000
PEER = """
import json, statistics, sys, time
from sentence_transformers import SentenceTransformer
folder, device, texts = json.load(sys.stdin)
model = SentenceTransformer(folder, device=device)
model = model.half() if device == "cuda" else model
took = []
for text in texts:
    started = time.perf_counter()
    model.encode(text)
    took.append(time.perf_counter() - started)
print(statistics.median(took))
"""


def utterances(generator, count, topic=()):
    def one():
        words = generator.choices(WORDS, k=generator.randint(3, 10)) + list(topic)
        return " ".join(generator.sample(words, len(words)))

    return [one() for _ in range(count)]


def examples(generator, count):
    return utterances(generator, count, generator.sample(WORDS, 2))


def timed(call, arguments):
    """Each call returns host arrays, so the device has finished by then."""
    took = []
    for argument in arguments:
        started = time.perf_counter()
        call(argument)
        took.append(time.perf_counter() - started)
    return np.array(took)


def peer_seconds(python, folder, device, texts):
    request = json.dumps([folder, device, texts])
    reply = subprocess.run([python, "-c", PEER], input=request, text=True, capture_output=True)
    if reply.returncode:
        print(f"sentence-transformers did not run: {reply.stderr.splitlines()[-1]}")
        return None
    return float(reply.stdout.splitlines()[-1])


def answering(name, one, many, texts, batches):
    alone = timed(one, texts)
    yield f"{name}: one utterance, p50 ms", np.median(alone) * 1e3
    yield f"{name}: one utterance, p99 ms", np.percentile(alone, 99) * 1e3
    yield f"{name}: classified a second", BATCH / np.median(timed(many, batches))


def ranking(state, texts, device):
    """Both ways, on either side of the size at which `ranker_by_size` changes over."""
    served = state.model.served
    for size in (1, 16, 256):
        queries = [Query(utterance=text) for text in texts[:size]]
        answer([batch := Batch(state, queries)])
        for table in (served.only(served.names[: len(served.names) // 4]), served):
            eligible, rows = eligible_rows(table, queries), len(table.names)
            given = batch.inputs, batch.hidden, eligible, 1.0, min(rows, 5)
            for way, rank in (("NumPy", cpu_ranker(table)), ("torch", cuda_ranker(table, device))):
                took = timed(lambda each, rank=rank: rank(*each), [given] * 9)
                yield f"ranking {size} by {rows} rows in {way}, ms", np.median(took) * 1e3


def measure(options, file):
    generator, runtime = random.Random(0), choose_runtime(options.device)
    texts = utterances(generator, 300)
    batches = [utterances(generator, BATCH) for _ in range(10 if runtime.device == "cuda" else 1)]

    router = Router(encoder=options.encoder, device=options.device, auto_rebuild=False)
    domains = {f"old{i}": examples(generator, 5) for i in range(options.domains)}
    yield "Router: seconds to fit", timed(router.fit, [domains])[0]
    router.save(file)
    yield from answering("Router", router.classify, router.classify_batch, texts, batches)
    new = [(f"new{i}", examples(generator, 100)) for i in range(5)]
    added = timed(lambda domain: router.add(*domain, force=True), new)
    yield "Router: add of 100 examples, ms", np.median(added) * 1e3

    configure_process(runtime)
    started = time.perf_counter()
    state = SavedRouter(file).state(options.encoder, Encoders(runtime))
    try_out(state)
    yield "replica: seconds to load", time.perf_counter() - started
    encoder = state.model.encoder
    yield "replica: CUDA graphs", len(getattr(encoder, "graphs", ()))
    yield "replica: MB counted on the device", getattr(encoder, "device_bytes", 0) / 1e6

    def classify(some):
        return answer_all(state, [Query(utterance=text) for text in some])

    yield from answering("replica", lambda text: classify([text]), classify, texts, batches)
    yield "replica: encoded a second", BATCH / np.median(timed(encoder.encode, batches))
    if theirs := peer_seconds(options.peer, options.encoder, runtime.device, texts):
        yield "sentence-transformers: one encoding, p50 ms", theirs * 1e3
    yield from ranking(state, texts, runtime.device)

    exact = open_encoder(encoder.spec, Runtime("cpu", "fp32")).encode(texts).vectors
    least = (encoder.encode(texts).vectors * exact).sum(1).min()
    yield "least cosine to fp32 on a CPU", least
    if least < 0.98:
        sys.exit("The encoder's vectors on this device are wrong.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--domains", type=int, default=1000)
    parser.add_argument("--peer", default=sys.executable, help="a Python with the peer installed")
    with tempfile.TemporaryDirectory() as folder:
        for label, value in measure(parser.parse_args(), Path(folder, "router.zip")):
            print(f"{label:58} {value:10.4f}", flush=True)


if __name__ == "__main__":
    main()
