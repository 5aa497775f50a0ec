"""How well `hotroute evaluate` finds labels that were made wrong on purpose.

Usage: python -m benchmarks.mislabelled DATA
"""

import random
import sys

from benchmarks.data import SETS, load
from hotroute.model.encoders.base import DEFAULT_ENCODER
from hotroute.model.evaluation.study import Study
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.runtime.devices import choose_runtime
from tests.model.building import a_domain

DOMAINS, EXAMPLES, WRONG = 40, 30, 0.05


def spoil(domains, chance):
    """A sample of the domains with some rows moved to another at random, and those rows' texts."""
    examples, moved = {domain.name: [] for domain in domains}, set()
    for domain in domains:
        for example in chance.sample(domain.examples, min(EXAMPLES, len(domain.examples))):
            label = domain.name
            if chance.random() < WRONG:
                label = chance.choice([name for name in examples if name != label])
                moved.add(example.utterance)
            examples[label].append(example)
    return [a_domain(name, tuple(own)) for name, own in examples.items()], moved


def main(data):
    for name in SETS:
        chance = random.Random(1)
        domains, moved = spoil(chance.sample(load(data, name).domains, DOMAINS), chance)
        study = Study(domains, None, DEFAULT_ENCODER, DEFAULT, choose_runtime(), REFUSAL_RATE)
        listed = {suspect.utterance for suspect in study.run().mislabelled}
        print(
            f"{name}: {len(moved)} moved, {len(listed)} listed, {len(moved & listed)} of them moved"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
