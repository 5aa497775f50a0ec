"""What slot types cost a request that uses none: this checkout against one from before them.

python -m benchmarks.slots_unused DATA_DIR OTHER_CHECKOUT
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.data import read_rows
from hotroute.model import Router
from tests.model.library.examples import flights
from tests.processes import demo_domains

CHILD = """
import sys, time
from hotroute.model import Router
router = Router.load(sys.argv[1])
for line in sys.stdin:
    started = time.process_time()
    router.classify(line)
    print(time.process_time() - started, flush=True)
"""


def seconds(child, text):
    print(text, file=child.stdin, flush=True)
    return float(child.stdout.readline())


def main(data, other):
    plain = [row["utterance"] for row in read_rows(Path(data, "clinc150/test.jsonl"))[::5]]
    tagged = [example["utterance"] for example in flights()] * 30
    domains = [each for each in demo_domains() if each["name"] != "flights"]
    with tempfile.TemporaryDirectory() as folder:
        Router().fit([*domains, {"name": "flights", "examples": flights()}]).save(f"{folder}/r")
        children = [
            subprocess.Popen(
                [sys.executable, "-c", CHILD, f"{folder}/r"],
                env=os.environ | {"PYTHONPATH": str(Path(checkout).resolve() / ".typing")},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            for checkout in (other, Path(__file__).parents[1])
        ]
        for title, texts in (("clinc150's rows", plain), ("With an expert's slot", tagged)):
            times = [[], []]
            for turn, text in enumerate(texts):
                for side in (turn % 2, 1 - turn % 2):
                    times[side].append(seconds(children[side], text))
            before, now = 1000 * np.median(times, 1)
            print(f"{title}: {before:.2f} ms before, {now:.2f} ms now, ratio {now / before:.3f}")
        for child in children:
            child.communicate()


if __name__ == "__main__":
    main(*sys.argv[1:])
