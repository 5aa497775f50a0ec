"""Masking: what it changes in answers, what it hides in public rows, and what it costs.

python -m benchmarks.masking DATA_DIR [--split dev] [--only STUDY...]

Few published rows hold a value, so each is also asked with a made-up one before or after it.
"""

import random
import time
from dataclasses import replace
from functools import cache

from benchmarks.data import load, parser_of, read_rows
from benchmarks.traffic import BOTS, Bench, ask, figures, show
from hotroute.model.changes.plan import Plan
from hotroute.model.changes.training import Trainer
from hotroute.model.encoders.base import DEFAULT_ENCODER, EncoderSpec, quiet
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.state.state import State
from hotroute.model.text.masking import mask, masking

WORDINGS = ("{text} {phone}", "{phone} {text}", "{text}, my number is {phone}", "{text} {email}")
NUMBER = "5550100123"  # The data sets have it in place of every phone number.


@cache
def states(bench, name):
    """With masking, and without."""
    domains, trainer = load(bench.folder, name).domains, Trainer(bench.encoders, quiet)
    plan, spec = Plan(define=domains, train=domains), EncoderSpec(DEFAULT_ENCODER)
    return [trainer.fit(State(), plan, spec, replace(DEFAULT, masks=m)) for m in (True, False)]


def rows_of(bench, name):
    return read_rows(bench.folder / name / f"{'traffic' if bench.split == 'dev' else 'test'}.jsonl")


def with_values(rows):
    draw = random.Random(0)

    def worded(text):
        phone, email = draw.randrange(6 * 10**9, 10**10), f"user{draw.randrange(999)}@example.com"
        return draw.choice(WORDINGS).format(text=text, phone=phone, email=email)

    return [row | {"utterance": worded(row["utterance"])} for row in rows]


def masked(rows):
    return [row | {"utterance": mask(row["utterance"])} for row in rows]


def accuracy(bench):
    print("all rows right, first candidate, rows with a value, other domain or status if masked")
    for name in BOTS:
        published = rows_of(bench, name)
        for kind, rows in (("as published", published), ("with a value", with_values(published))):
            holding = sum(row != hidden for row, hidden in zip(rows, masked(rows), strict=True))
            for label, state in zip(("masking", "none"), states(bench, name), strict=True):
                pairs = zip(ask(state, rows), ask(state, masked(rows)), strict=True)
                differ = sum((a.domain, a.status) != (b.domain, b.status) for a, b in pairs)
                shown = [*figures(state, rows)[:2], holding, differ]
                show(f"{name}, {len(rows)} rows {kind}, {label}", shown)


def spread(bench):
    """How many other messages with a number go where `Call NUMBER` was wrongly taught."""
    print("messages, and those that move: the mean and the most over five wrong domains")
    for name in BOTS:
        texts = {row["utterance"] for row in rows_of(bench, name)}
        rows = [{"utterance": text if NUMBER in text else f"{text} {NUMBER}"} for text in texts]
        for label, state in zip(("masking", "none"), states(bench, name), strict=True):
            before, moved = ask(state, rows), []
            for domain in random.Random(0).sample(sorted(state.domains), 5):
                taught = bench.teach(state, [{"utterance": f"Call {NUMBER}", "domain": domain}])
                pairs = zip(before, ask(taught, rows), strict=True)
                moved.append(sum(old.domain != domain == new.domain for old, new in pairs))
            show(f"{name}, {label}", [len(rows), sum(moved) / len(moved), max(moved)])


def hidden(bench):
    """Every row of other sets in which something is masked, and the time that masking takes."""
    for name in ("banking77", "clinc150"):
        rows = read_rows(bench.folder / name / "train.jsonl")
        found = [each for row in rows if (each := masking(row["utterance"])).edits]
        print(f"{name}: {len(found)} of {len(rows):,} training rows")
        for each in found:
            print(f"    {each.sent!r} -> {each.text!r}")
        for kind, some in (("as published", rows), ("with a value", with_values(rows))):
            texts = [row["utterance"] for row in some]
            show(f"  microseconds each, {kind}", [min(_microseconds(texts) for _ in range(3))])


def _microseconds(texts):
    start = time.process_time()
    for text in texts:
        mask(text)
    return (time.process_time() - start) / len(texts) * 1e6


STUDIES = {study.__name__: study for study in (accuracy, spread, hidden)}


def main():
    parser = parser_of(__doc__, list(STUDIES))
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    given = parser.parse_args()
    bench = Bench(given.data, given.split, DEFAULT_ENCODER)
    for name in given.only:
        STUDIES[name](bench)


if __name__ == "__main__":
    main()
