"""The model's speed on one device, beside sentence-transformers if that is installed.

python -m benchmarks.gpu ENCODER_FOLDER [--device cpu] [--domains 1000] [--peer PYTHON]

It needs no data, no service and no network: utterances are made of the background texts' words.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from functools import partial

import numpy as np

from hotroute.model.answer.pipeline import answer_all, try_out
from hotroute.model.encoders.background import background_texts
from hotroute.model.encoders.base import EncoderSpec
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.runtime.devices import Runtime, choose_runtime, configure_process
from hotroute.model.state.state import State
from tests.model.building import a_domain, a_query, an_example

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


def domain(generator, name, examples):
    texts = utterances(generator, examples, generator.sample(WORDS, 2))
    return a_domain(name, tuple(map(an_example, texts)))


def serving(model, device):
    """A function that answers queries. Its rows are on the device."""
    state = State(model, device=device)
    try_out(state)
    return partial(answer_all, state)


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


def measure(options):
    generator, runtime = random.Random(0), choose_runtime(options.device)
    configure_process(runtime)
    started = time.perf_counter()
    encoder = open_encoder(EncoderSpec(options.encoder), runtime)
    yield "seconds to open", time.perf_counter() - started
    yield "CUDA graphs", len(getattr(encoder, "graphs", ()))
    texts = utterances(generator, 300)
    exact = open_encoder(encoder.spec, Runtime("cpu", "fp32")).encode(texts).vectors
    yield "least cosine to fp32 on a CPU", (encoder.encode(texts).vectors * exact).sum(1).min()

    domains = [domain(generator, f"old{i}", 5) for i in range(options.domains)]
    model = Model.fit(encoder, DEFAULT, encode_domains(domains, encoder), runtime.device)
    classify = serving(model, runtime.device)
    alone = timed(lambda text: classify([a_query(text)]), texts)
    yield "one utterance, p50 ms (H100 target: under 1)", np.median(alone) * 1e3
    yield "one utterance, p99 ms", np.percentile(alone, 99) * 1e3
    if theirs := peer_seconds(options.peer, options.encoder, runtime.device, texts):
        yield "times sentence-transformers' encoding alone (target: 5)", theirs / np.median(alone)

    batches = [utterances(generator, BATCH) for _ in range(20 if runtime.device == "cuda" else 3)]
    yield "encoded a second", BATCH / np.median(timed(encoder.encode, batches))
    queries = [[a_query(text) for text in batch] for batch in batches]
    yield "classified a second (target: 50,000)", BATCH / np.median(timed(classify, queries))

    def add(new):
        revised = model.revised(encode_domains([new], encoder), device=runtime.device)
        serving(revised, runtime.device)

    added = timed(add, [domain(generator, f"new{i}", 100) for i in range(5)])
    yield "add of 100 examples, ms (target: under 50)", np.median(added) * 1e3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--domains", type=int, default=1000)
    parser.add_argument("--peer", default=sys.executable, help="a Python with the peer installed")
    for label, value in measure(parser.parse_args()):
        print(f"{label:58} {value:10.4f}", flush=True)


if __name__ == "__main__":
    main()
