"""The peers on two bots' real traffic: cold, and after 100 random labels, as a mean of five draws.

python -m venv PEERS && PEERS/bin/pip install semantic-router==1.1.1 scikit-learn
python -m benchmarks.rivals_traffic DATA_DIR PEERS/bin/python

Each peer gets the default encoder's vectors of the text as it was sent. Figures are on the test
rows. The last column is all rows right on the traffic rows that were not drawn: choose between a
peer's variants by it. Until it is fitted, semantic-router's confidence is a cosine or a sum of
cosines, which is capped at 1 here.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.data import Remembering, read_rows
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.evaluation.traffic import measure_traffic
from hotroute.model.schema.answer import Answer, Candidate

BOTS = ("sofmattress", "curekart")
DRAWS, LABELS = 5, 100
SHARES = ("all_right", "first_candidate", "answered_and_right", "wrong_when_sure")


def labelled(path):
    return [(row["utterance"], row["domain"]) for row in read_rows(path)]


def ask_peers(python, task):
    texts = [text for text, _ in task["train"]] + task["asked"]
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in ("task.json", "vectors.npy", "answers.json")]
        paths[0].write_text(json.dumps(task | {"texts": texts}))
        np.save(paths[1], Remembering(open_encoder()).learn(texts).encode(texts).vectors)
        subprocess.run([python, Path(__file__).parent / "peers" / "traffic.py", *paths], check=True)
        return json.loads(paths[2].read_text())


def an_answer(name, confidence, answered):
    first = Candidate(name, min(max(confidence, 0), 1), confidence, False)
    if answered:
        return Answer(name, first.confidence, "matched", [first], [])
    return Answer(None, 0, "out_of_scope", [first], [])


def figures(given, test, traffic, drawn):
    """`given` answers the test rows, then the traffic rows. A figure without rows is NaN."""
    answers = [an_answer(*each) for each in given]
    tested = measure_traffic(answers[: len(test)], [label for _, label in test])
    rest = [i for i in range(len(traffic)) if i not in drawn]
    undrawn = measure_traffic([answers[len(test) + i] for i in rest], [traffic[i][1] for i in rest])
    shares = [getattr(tested, name) for name in SHARES]
    row = [*shares, tested.sure_samples, tested.calibration_error, undrawn.all_right]
    return np.array(row, float)


def measure(folder, python):
    train, traffic, test = (labelled(folder / f"{n}.jsonl") for n in ("train", "traffic", "test"))
    draws = [random.Random(seed).sample(range(len(traffic)), LABELS) for seed in range(DRAWS)]
    samples = [[traffic[i] for i in drawn] for drawn in draws]
    task = {"train": train, "samples": samples, "asked": [text for text, _ in test + traffic]}
    table = {}
    for name, runs in ask_peers(python, task).items():
        each = zip(runs, [()] if name.startswith("cold") else draws, strict=True)
        table[name] = mean([figures(given, test, traffic, drawn) for given, drawn in each])
    return table


def mean(rows):
    return np.ma.masked_invalid(rows).mean(0).filled(np.nan)


def show(title, table):
    columns = ("all right", "first", "answered", "wrong>0.9", "rows>0.9", "cal. error", "undrawn")
    print(f"{title:44}", *(f"{column:>10}" for column in columns))
    for name, (*shares, sure, error, undrawn) in table.items():
        cells = [*(f"{100 * share:.1f}" for share in shares), f"{sure:.0f}", f"{error:.3f}"]
        print(f"  {name:42}", *(f"{c:>10}" for c in [*cells, f"{100 * undrawn:.1f}"]), flush=True)


def main(folder, python):
    tables = []
    for bot in BOTS:
        tables.append(measure(Path(folder, bot), python))
        show(bot, tables[-1])
    show("mean", {name: mean([table[name] for table in tables]) for name in tables[0]})


if __name__ == "__main__":
    main(*sys.argv[1:])
