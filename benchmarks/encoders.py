"""Encoders side by side: accuracy under the incremental protocol, speed, and parity.

python -m benchmarks.encoders DATA_DIR ENCODER... [--sets clinc150 ...] [--split dev] [--tune]
python -m benchmarks.encoders DATA_DIR ENCODER... --speed [--peer PYTHON]

--peer names a Python that has sentence-transformers, and compares the vectors with its own.
"""

import argparse
import json
import subprocess
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.accuracy import ask, by_age, grow
from benchmarks.data import CACHE, SETS, Remembering, load
from hotroute.model.encoders.base import EncoderSpec
from hotroute.model.encoders.checkpoint import open_checkpoint
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.learning.encoder_training import train_encoder
from hotroute.model.learning.examples import encode_domains
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.runtime.devices import Runtime

PEER = """
import json, sys
from sentence_transformers import SentenceTransformer
name, prefix, texts = json.load(sys.stdin)
model = SentenceTransformer(name, device="cpu")
print(json.dumps(model.encode(texts, prompt=prefix, normalize_embeddings=True).tolist()))
"""


def tuned(name, data):
    """Tuned on the initial domains alone, and kept for the next run."""
    initial = data.domains[: data.initial]
    size = sum(len(domain.examples) for domain in initial)
    path = CACHE / f"{Path(name).name}-{data.name}-{size}"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        started = time.process_time()
        path.write_bytes(train_encoder(EncoderSpec(name), initial, Runtime()).trained)
        print(f"tuned in {time.process_time() - started:.0f} CPU seconds", flush=True)
    return EncoderSpec(name, trained=path.read_bytes())


def accuracy(folder, name, set_name, split, tune):
    data = load(folder, set_name, split)
    spec = tuned(name, data) if tune else EncoderSpec(name)
    encoder = Remembering(open_encoder(spec)).learn(replace(data, out_of_scope=[]).texts())
    (model,) = deque(grow(encoder, DEFAULT, encode_domains(data.domains, encoder), data.initial), 1)
    found = by_age(ask(model, data.rows), data)
    return "{all:.1f}  initial {initial:.1f}  added {added:.1f}".format_map(found)


def seconds(call, *arguments):
    """Of this thread's CPU time, which other work on the machine disturbs least."""
    started = time.thread_time()
    call(*arguments)
    return time.thread_time() - started


def speed(folder, name):
    texts = [row["utterance"] for row in load(folder, "clinc150").rows[::15]]
    encoder = open_encoder(EncoderSpec(name), Runtime(threads=1))
    alone = np.median([seconds(encoder.encode, [text]) for text in texts])
    batched = len(texts) / np.median([seconds(encoder.encode, texts) for _ in range(3)])
    longest = max(seconds(encoder.tokenizer, [(unit * 32_768)[:32_768]]) for unit in "a.é天😀")
    return f"one {alone * 1e3:.1f} ms  batched {batched:.0f}/s  longest text {longest * 1e3:.0f} ms"


def parity(folder, name, python):
    sets = ("clinc150", "banking77", "massive_de", "massive_ja")
    texts = [row["utterance"] for each in sets for row in load(folder, each).rows[::120]]
    request = json.dumps([name, open_checkpoint(EncoderSpec(name)).prefix, texts])
    reply = subprocess.run(
        [python, "-c", PEER], input=request, text=True, capture_output=True, check=True
    )
    theirs, line = np.array(json.loads(reply.stdout.splitlines()[-1])), f"{len(texts)} texts"
    for precision in ("fp32", "int8"):
        ours = open_encoder(EncoderSpec(name), Runtime("cpu", precision)).encode(texts).vectors
        line += f"  least cosine in {precision} {(ours * theirs).sum(1).min():.6f}"
    return line


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("encoders", nargs="+")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--peer")
    options = parser.parse_args()
    for name in options.encoders:
        if options.speed:
            print(name, speed(options.data, name), flush=True)
        if options.peer:
            print(name, parity(options.data, name, options.peer), flush=True)
        for each in () if options.speed or options.peer else options.sets:
            line = accuracy(options.data, name, each, options.split, options.tune)
            print(name, "tuned" * options.tune, each, options.split, line, flush=True)


if __name__ == "__main__":
    main()
