"""The routing model's accuracy, confidence and gate, by the functions that the worker calls.

python -m benchmarks.accuracy DATA_DIR [STUDY...] [--split dev] [--sets clinc150 ...]
"""

import argparse
import random
from collections import deque
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.data import SETS, Remembering, load
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.rebuild import outgrown
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.evaluation.metrics import auroc, calibration_error
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.gate import regressions
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.state.state import State
from tests.model.building import a_domain, a_query, answers_of

SEEDS = (0, 1, 2)


def grow(encoder, recipe, domains, initial):
    """The incremental protocol: the model of the `initial` first domains, then after each add."""
    model = Model.fit(encoder, recipe, domains[:initial])
    yield model
    for domain in domains[initial:]:
        yield (model := model.revised([domain]))


def ask(model, rows, *, lists=False, top_k=1):
    queries = [
        a_query(row["utterance"], row["enabled_domains"] if lists else (), top_k=top_k)
        for row in rows
    ]
    return answers_of(model, queries)


def hits(answers, rows):
    pairs = zip(answers, rows, strict=True)
    return np.array([row["domain"] in [c.domain for c in a.candidates] for a, row in pairs])


def percent(marks):
    return 100 * float(np.mean(marks))


def refused(answers):
    return percent([answer.status == "out_of_scope" for answer in answers])


def by_age(answers, data):
    right = hits(answers, data.rows)
    first = [domain.name for domain in data.domains[: data.initial]]
    old = np.isin([row["domain"] for row in data.rows], first)
    return {"all": percent(right), "initial": percent(right[old]), "added": percent(right[~old])}


def thinned(domain, count, seed):
    count = min(count, len(domain.examples))
    return domain.replaced(examples=tuple(random.Random(seed).sample(domain.examples, count)))


class Bench:
    def __init__(self, folder, split):
        self.folder, self.split = folder, split
        self.encoder = Remembering(open_encoder())
        self.data = cache(self._data)

    def _data(self, name, seed=0):
        data = load(self.folder, name, self.split, seed)
        self.encoder.learn(data.texts())
        return data

    def encoded(self, domains):
        return encode_domains(domains, self.encoder)

    def fit(self, domains, seed=0):
        return Model.fit(self.encoder, replace(DEFAULT, seed=seed), self.encoded(domains))

    def grow(self, domains, initial, seed):
        return grow(self.encoder, replace(DEFAULT, seed=seed), self.encoded(domains), initial)

    def measure(self, model, data):
        return by_age(ask(model, data.rows), data)

    def incremental(self, name, seed):
        data, held = self.data(name, seed), 0
        added = self.encoded(data.domains[data.initial :])
        steps = pairwise(self.grow(data.domains, data.initial, seed))
        for (before, model), new in zip(steps, added, strict=True):
            held += bool(regressions(before, model, [new]))
        inside = ask(model, data.rows)
        found = by_age(inside, data) | {"adds held": held}
        found["gauge"] = percent([s.accuracy for s in model.probe_scores.values() if s.samples])
        asked = {"no list": inside}
        if "enabled_domains" in data.rows[0]:
            asked["list"] = ask(model, data.rows, lists=True)
        for label, answers in asked.items():
            right, sure = hits(answers, data.rows), [a.candidates[0].confidence for a in answers]
            found |= {label: percent(right), f"ECE, {label}": calibration_error(sure, right)}
        found["answered"] = 100 - refused(inside)
        if data.out_of_scope:
            outside = ask(model, data.out_of_scope)
            found["strays refused"] = refused(outside)
            sides = [_familiarities(model, rows) for rows in (data.rows, data.out_of_scope)]
            found["AUROC of familiarity"] = auroc(*sides)
            sides = [[answer.confidence for answer in answers] for answers in (inside, outside)]
            found["AUROC of confidence"] = auroc(*sides)
        return found

    tools = incremental

    def retrained(self, name, seed):
        data = self.data(name, seed)
        return self.measure(self.fit(data.domains, seed), data)

    def from_zero(self, name, seed):
        """Each rebuild that growth starts is installed before the next add."""
        data = self.data(name, seed)
        encoded = self.encoded(data.domains)
        model = self.fit(data.domains[:1], seed)
        for count, new in enumerate(encoded[1:], 2):
            model = model.revised([new])
            if outgrown(count - 1, model) and count < len(encoded):
                model = self.fit(data.domains[:count], seed)
        return self.measure(model, data)

    def few(self, name, seed):
        """Each added domain has ten examples."""
        data = self.data(name, seed)
        added = [thinned(domain, 10, seed) for domain in data.domains[data.initial :]]
        (model,) = deque(self.grow(data.domains[: data.initial] + added, data.initial, seed), 1)
        return self.measure(model, data)

    def twins(self, name, seed):
        """Ten domains are split at random, and each second half arrives as a new domain."""
        data, chance = self.data(name, seed), random.Random(seed)
        domains = data.domains[: data.initial]
        halves = [thinned(domain, len(domain.examples), seed) for domain in domains[:10]]
        model = self.fit([d.replaced(examples=d.examples[::2]) for d in halves] + domains[10:])

        def is_held(domain):
            put = self.encoded([domain])
            return bool(regressions(model, model.revised(put), put))

        return {
            "halves held": percent([is_held(a_domain("twin", d.examples[1::2])) for d in halves]),
            "copies held": percent(
                [is_held(d.replaced(name="copy")) for d in chance.sample(domains[10:], 10)]
            ),
        }

    def tiny(self, name, seed):
        """Ten models of 3 domains with 5 examples each."""
        data, chance, found = self.data(name), random.Random(seed), []
        for _ in range(10):
            domains = [thinned(d, 5, seed) for d in chance.sample(data.domains, 3)]
            rows = [row for row in data.rows if row["domain"] in [d.name for d in domains]]
            model, strays = self.fit(domains), self.data("clinc150").out_of_scope
            found.append([100 - refused(ask(model, rows)), refused(ask(model, strays))])
        return dict(zip(("answered", "strays refused"), np.mean(found, 0), strict=True))

    def thousands(self, name, seed):
        data = load(self.folder, name, self.split, seed)
        domains = data.domains[:2000]
        names = {domain.name for domain in domains}
        rows = [row for row in data.rows if row["domain"] in names]
        (grown,) = deque(self.grow(domains, 1000, seed), 1)
        models = {"incremental": grown, "retrained": self.fit(domains, seed)}
        return {label: percent(hits(ask(model, rows), rows)) for label, model in models.items()}


def _familiarities(model, rows):
    results = answer_all(State(model), [a_query(row["utterance"]) for row in rows])
    return [result.familiarity for result in results]


STUDIES = {
    "incremental": (SETS, SEEDS),
    "tools": (("toole",), SEEDS[:1]),
    "retrained": (SETS, SEEDS),
    "from_zero": (SETS, SEEDS[:1]),
    "few": (SETS, SEEDS),
    "twins": (SETS, SEEDS[:1]),
    "tiny": (SETS, SEEDS[:1]),
    "thousands": (("alexa_skills",), SEEDS[:1]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("studies", nargs="*", help=f"of {', '.join(STUDIES)}; all by default")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--seeds", nargs="+", type=int)
    options = parser.parse_args()
    bench = Bench(options.data, options.split)
    for study in options.studies or STUDIES:
        sets, seeds = STUDIES[study]
        for name in options.sets or sets:
            runs = [getattr(bench, study)(name, seed) for seed in options.seeds or seeds]
            print(f"\n{study}, {name}: the mean, then each seed")
            for key in runs[0]:
                each = [run[key] for run in runs]
                print(f"  {key:22}", *(f"{v:8.3f}" for v in (np.mean(each), *each)), flush=True)


if __name__ == "__main__":
    main()
