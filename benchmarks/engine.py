"""What the engine costs beside its encoder, in process and on one thread.

python -m benchmarks.engine DATA_DIR [OTHER_CHECKOUT] [--sets clinc150 ...]

Each checkout trains a `Router` of its own, in a process of its own, and the two take turns. Only
documented names and the router's encoder are used, so an older release can be the other.
"""

import argparse
import json
import logging
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROUNDS = 5
SINGLES, IN_A_BATCH = 150, 512


def rows_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


class Recorded:
    """Gives again, at no cost, what the encoder gave for the same texts."""

    def __init__(self, encode):
        self.encode, self.found = encode, {}

    def __call__(self, texts, **options):
        key = len(texts), texts[0]
        return self.found.get(key) or self.found.setdefault(key, self.encode(texts, **options))


def timed(call, argument):
    start = time.thread_time()
    call(argument)
    return time.thread_time() - start


def rounds(folder):
    """Run in the checkout under test. Each line of input asks for one more round."""
    from hotroute.model import Router

    logging.disable(logging.WARNING)
    examples = {}
    for row in rows_of(folder / "train.jsonl"):
        examples.setdefault(row["domain"], []).append(row["utterance"])
    router = Router().fit({name: own[:40] for name, own in examples.items()})
    texts = [row["utterance"] for row in rows_of(folder / "test.jsonl")]
    random.Random(0).shuffle(texts)
    encoder = router._state.model.encoder
    encode = encoder.encode
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    encoder._cores._idle = 1
    print("ready", flush=True)
    for line in sys.stdin:
        many = random.Random(int(line)).sample(texts, IN_A_BATCH)
        pairs = [(timed(router.classify, t), timed(encode, [t])) for t in many[:SINGLES]]
        figures = dict(zip(("classify", "encoder"), np.median(pairs, 0), strict=True))
        pages = [many[start : start + 256] for start in range(0, len(many), 256)]
        pairs = [(timed(router.classify_batch, page), timed(encode, page)) for page in pages]
        sums = np.sum(pairs, 0) / len(many)
        figures |= zip(("classify_batch", "encoder in a batch"), sums, strict=True)
        encoder.encode = Recorded(encode)
        router.classify_batch(many)
        figures["host work"] = timed(router.classify_batch, many) / len(many)
        encoder.encode = encode
        print(json.dumps(figures), flush=True)


def measure(folder, checkouts):
    children = []
    for checkout in checkouts:
        path = str(checkout.resolve() / ".typing")
        env = os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-P", __file__, str(folder), "--child"]
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        children.append(subprocess.Popen(command, env=env, text=True, **pipes))
    for child in children:
        child.stdout.readline()
    found = [[] for _ in children]
    for number in range(ROUNDS):
        for child, own in zip(children, found, strict=True):
            print(number, file=child.stdin, flush=True)
            own.append(json.loads(child.stdout.readline()))
    for child in children:
        child.communicate()
    return [{key: np.median([each[key] for each in own]) for key in own[0]} for own in found]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("other", type=Path, nargs="?")
    parser.add_argument("--sets", nargs="+", default=("clinc150", "banking77"))
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return rounds(options.data)
    checkouts = [Path(__file__).parents[1], *filter(None, [options.other])]
    for name in options.sets:
        print(f"{name}: this checkout, then the other")
        found = measure(options.data / name, checkouts)
        for key in found[0]:
            print(f"  {key + ', µs an utterance':44}", *(f"{1e6 * f[key]:8.1f}" for f in found))
        for whole, alone in (("classify", "encoder"), ("classify_batch", "encoder in a batch")):
            print(
                f"  {whole + ', to the encoder':44}",
                *(f"{f[whole] / f[alone]:8.2f}" for f in found),
            )
    return None


if __name__ == "__main__":
    main()
