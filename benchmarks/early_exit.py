"""What early exit changes in the answers, and how many exit. `benchmarks.compare` has its speed.

python -m benchmarks.early_exit DATA_DIR [--split dev] [--sets clinc150 ...]

A third of the domains are added one at a time, after the first stage was trained.
"""

import argparse
import random
from pathlib import Path

import numpy as np

from benchmarks.accuracy import thinned
from benchmarks.data import SETS, Remembering, load, read_rows
from benchmarks.experts_data import print_table
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.apply import apply_fully
from hotroute.model.changes.kinds import Correct, Correction, Fit, Policy, TrainFirstStage, Write
from hotroute.model.encoders.loading import Encoders, open_encoder
from hotroute.model.evaluation.metrics import calibration_error
from hotroute.model.runtime.devices import Runtime
from hotroute.model.state.state import State
from tests.model.building import a_query

BOTS = ("sofmattress", "curekart")
POLICY = Policy(auto_rebuild=False)
COLUMNS = ["rows", "exit", "changed", "right: default", "early", "first: default", "early"]
COLUMNS += ["fast answers: right", "confidence", "calibration error: default", "early"]


class OneEncoder(Encoders):
    def __init__(self):
        super().__init__(Runtime())
        self.encoder = Remembering(open_encoder())

    def open(self, spec):
        return self.encoder


def compared(state, rows, *, lists=False, restrict=False):
    """A row with no domain of the state's is right when it is refused."""
    queries = [
        a_query(row["utterance"], row["enabled_domains"] if lists else (), restrict) for row in rows
    ]
    truth = np.array([row["domain"] if row.get("domain") in state.domains else "" for row in rows])
    both = [[r.answer for r in answer_all(state, queries, early_exit=on)] for on in (False, True)]
    given = np.array([[answer.domain or "" for answer in answers] for answers in both])
    firsts = np.array([[answer.candidates[0].domain for answer in answers] for answers in both])
    sure = np.array([[answer.candidates[0].confidence for answer in answers] for answers in both])
    fast = np.array([answer.stage == "fast" for answer in both[1]])
    shares = [fast, given[0] != given[1], *(given == truth), *(firsts == truth)]
    shares += [(given[1] == truth)[fast], sure[1, fast]]
    errors = [calibration_error(*each) for each in zip(sure, firsts == truth, strict=True)]
    percents = (f"{100 * each.mean():.2f}" if len(each) else "" for each in shares)
    return [len(rows), *percents, *(f"{each:.3f}" for each in errors)]


def measure(folder, name, split, encoders):
    def changed(state, change):
        return apply_fully(state, change, encoders)[0]

    def with_added(state, domains):
        for domain in domains:
            state = changed(state, Write.model_construct(policy=POLICY, put=[domain], force=True))
        return state

    data = load(folder, name, split)
    if name in BOTS:
        data.rows = read_rows(folder / name / f"{'traffic' if split == 'dev' else split}.jsonl")
    encoders.encoder.learn(data.texts())
    first, added = data.domains[: data.initial], data.domains[data.initial :]
    initial = changed(changed(State(), Fit(POLICY, first)), TrainFirstStage())
    state = with_added(initial, added)
    print(name, state.model.first.exits)
    yield "all", *compared(state, data.rows)
    if name in BOTS:
        return
    if data.out_of_scope:
        yield "strays", *compared(state, data.out_of_scope)
    if "enabled_domains" in data.rows[0]:
        yield "with lists", *compared(state, data.rows, lists=True)
        yield "restricted to them", *compared(state, data.rows, lists=True, restrict=True)
    later = [row for row in data.rows if row["domain"] not in initial.domains]
    yield "of domains that are not taught", *compared(initial, later)
    few = with_added(initial, [thinned(domain, 5, 0) for domain in added])
    yield "of domains added with 5 examples", *compared(few, later)
    taught = random.Random(0).sample([e.utterance for d in added for e in d.examples], 300)
    items = [Correction.model_construct(utterance=t, domain=None, learn=True) for t in taught]
    refusing = changed(initial, Correct.model_construct(policy=POLICY, items=items))
    yield "of those not taught, after 300 refusals of them", *compared(refusing, later)
    known = [row for row in data.rows if row["domain"] in initial.domains]
    yield "of the others then", *compared(refusing, known)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--sets", nargs="+", default=[*SETS, *BOTS])
    options, encoders = parser.parse_args(), OneEncoder()
    for name in options.sets:
        rows = list(measure(options.data, name, options.split, encoders))
        print_table(name, ["", *COLUMNS], rows)


if __name__ == "__main__":
    main()
