"""The CoNDA paper's comparison and its smaller studies, on public data.

python -m benchmarks.paper DATA_DIR [STUDY...] [--figures docs/figures]

Each run is kept in --results as it ends, so the studies can be made one at a time.
"""

import argparse
import json
import random
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import paper_figures
from benchmarks.data import Remembering, load
from benchmarks.paper_systems import PAPER_SYSTEMS
from hotroute.model.encoders.base import BILSTM, EncoderSpec, quiet
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.learning.encoder_training import train_encoder
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.rows import neighbours, train_beside, train_together
from hotroute.model.routing.features import Features
from hotroute.model.routing.recipe import DEFAULT, PAPER, Recipe
from hotroute.model.runtime.devices import Runtime

SEEDS = (0, 1, 2)
LINEAR = PAPER_SYSTEMS[1]
# What only an add reads. Runs that differ in nothing else share their initial training.
ADD_SETTINGS = (
    "name", "delta_der", "lambda_dsl", "lambda_norm", "weighted_der", "negatives", "freeze",
)  # fmt: skip


@dataclass(frozen=True)
class Run:
    recipe: Recipe = PAPER
    data: str = "clinc150"
    initial: int = 100
    added: range = range(100, 150)
    """Places in the set's order of domains."""
    taught: int | None = 100
    """How many domains the BiLSTM is trained on. None takes the default encoder."""
    order: int = 0
    every: int = 50
    """Measure all known domains after this many adds."""
    seeds: tuple = (0,)


def retrain(recipe=PAPER, domains=150, taught=100, **more):
    return Run(recipe, initial=domains, added=range(0), taught=taught, **more)


def sweep(setting, values, **more):
    return {str(value): Run(replace(PAPER, **{setting: value}), **more) for value in values}


LONG = {"data": "alexa_skills", "taught": None}
STUDIES = {
    "systems": {recipe.name: Run(recipe, every=2, seeds=SEEDS) for recipe in PAPER_SYSTEMS}
    | {"paper, MiniLM": Run(taught=None, every=2)},
    "default": {
        "default": Run(DEFAULT, every=2),
        "default, MiniLM": Run(DEFAULT, taught=None, every=2),
        "default, retrained": retrain(DEFAULT),
        "default, MiniLM, retrained": retrain(DEFAULT, taught=None),
    },
    "bounds": {
        "paper, all retrained": retrain(taught=150),
        "paper, encoder kept": retrain(),
        "paper, MiniLM": retrain(taught=None),
    },
    "cosine": {
        f"{name} {count}": retrain(recipe, count, count)
        for count in (25, 50, 100)
        for name, recipe in (("linear", LINEAR), ("cosine", PAPER))
    },
    "initial": {str(count): Run(initial=count, taught=count) for count in (25, 50, 100)},
    "delta_pos": sweep("delta_pos", (0.5, 0.7, 0.9)),
    "delta_neg": sweep("delta_neg", (0.1, 0.3, 0.4)),
    "delta_der": sweep("delta_der", (0.0, 0.1, 0.3, 0.5)),
    "weights": sweep("weighted_der", (True, False), seeds=SEEDS),
    "sampling": sweep("negatives", ("sampled", "all")),
    "order": {str(order): Run(order=order) for order in range(3)},
    "long": {
        recipe.name: Run(recipe, initial=500, added=range(500, 1000), **LONG)
        for recipe in (PAPER, DEFAULT)
    }
    | {f"{r.name}, retrained": retrain(r, 1000, **LONG) for r in (PAPER, DEFAULT)},
}


def lists_of(places, names, initial, seed=0):
    """For rows of the domains at `places`: eight domains, with the true one nine times in ten.

    As the paper defines it, a list names only domains that exist when the row's own arrives.
    """
    generator, lists = random.Random(seed), []
    for place in places:
        drawn = generator.sample(range(max(initial, place + 1)), 9)
        others = [names[other] for other in drawn if other != place]
        lists.append((names[place], *others[:7]) if generator.random() < 0.9 else tuple(others[:8]))
    return lists


def with_lists(domains, initial):
    names = [domain.name for domain in domains]
    for place, domain in enumerate(domains):
        lists = lists_of([place] * len(domain.examples), names, initial, seed=domain.name)
        pairs = zip(domain.examples, lists, strict=True)
        yield domain.replaced(examples=tuple(e.replaced(enabled_domains=own) for e, own in pairs))


def hits(table, inputs, truth):
    logits = table.scores(inputs) * table.scales
    for row, names in zip(logits, inputs.lists, strict=True):
        row[table.find(names)] += table.base.bonus
    return np.array(table.names)[logits.argmax(1)] == truth


class Lab:
    def __init__(self, data, results, split):
        self._results = results
        self._load = cache(lambda name: load(data, name, split))
        self._encoder = cache(self._open)
        self._measured = cache(self._measure)
        self._starts = {}
        results.mkdir(parents=True, exist_ok=True)

    def result(self, name, run, seed):
        path = self._results / f"{name} {seed}.json"
        if not path.exists():
            seeded = replace(run, recipe=replace(run.recipe, seed=seed), seeds=())
            path.write_text(json.dumps(self._measured(seeded)))
        return json.loads(path.read_text())

    def _open(self, name, taught):
        data = self._load(name)
        if taught is None:
            return Remembering(open_encoder()).learn(data.texts())
        path = self._results / f"{name}-{taught}.safetensors"
        if not path.exists():
            spec = train_encoder(EncoderSpec(BILSTM), data.domains[:taught], Runtime())
            path.write_bytes(spec.trained)
        return Remembering(open_encoder(EncoderSpec(BILSTM, trained=path.read_bytes())))

    def _start(self, run, features, encoded):
        shared = replace(run.recipe, **{name: getattr(PAPER, name) for name in ADD_SETTINGS})
        key = shared, run.data, run.initial, run.taught
        if key not in self._starts:
            self._starts[key] = train_together(
                replace(features, recipe=shared), encoded, "cpu", quiet
            )
        table = self._starts[key]
        return replace(table, base=replace(table.base, recipe=run.recipe))

    def _test_rows(self, run, features, names):
        """The rows, and the place of each one's domain in the order of arrival."""
        places = {name: place for place, name in enumerate(names)}
        rows = [row for row in self._load(run.data).rows if row["domain"] in places]
        texts, own = [row["utterance"] for row in rows], [places[row["domain"]] for row in rows]
        cleaned = [features.clean(text) for text in texts]
        vectors = features.vectors(features.encoder.encode([each.text for each in cleaned]))
        inputs = features.inputs(cleaned, vectors, lists_of(own, names, run.initial))
        return inputs, np.array(own)

    def _measure(self, run):
        encoder, domains = self._encoder(run.data, run.taught), self._load(run.data).domains
        added = [domains[place] for place in run.added]
        if run.order:
            random.Random(run.order).shuffle(added)
        first = [[each.utterance for each in d.expanded()] for d in domains[: run.initial]]
        features = Features.fit(run.recipe, encoder, first)
        encoded = encode_domains(
            list(with_lists(domains[: run.initial] + added, run.initial)), features
        )
        names = [each.name for each in encoded]
        inputs, places = self._test_rows(run, features, names)
        truth = np.array(names)[places]
        exemplars = {each.name: each.exemplars(run.recipe).inputs for each in encoded}
        table = self._start(run, features, encoded[: run.initial])

        def right(wanted):
            return hits(table, inputs.take(np.flatnonzero(wanted)), truth[wanted])

        curves = {"new": [], "adds": [], "added": [], "all": []}
        for place in range(run.initial, len(encoded)):
            new = encoded[place : place + 1]
            near = neighbours(table, new)
            table = train_beside(table, new, near, exemplars.__getitem__, "cpu", quiet)
            curves["new"].append(100 * right(places == place).mean())
            if (adds := place + 1 - run.initial) % run.every == 0:
                known = right(places <= place)
                curves["adds"].append(adds)
                curves["added"].append(100 * known[places[places <= place] >= run.initial].mean())
                curves["all"].append(100 * known.mean())
        fresh = replace(inputs, lists=lists_of(places, names, len(names)))
        return curves | {
            "fresh lists": 100 * hits(table, fresh, truth).mean(),
            "final": 100 * hits(table, inputs, truth).mean(),
            "no list": 100 * hits(table, inputs.without_lists(), truth).mean(),
        }


def summary(results):
    """The mean over seeds, and half the range of the final accuracy."""

    def mean(pick):
        return f"{np.mean([pick(result) for result in results]):5.1f}"

    spread = np.ptp([result["final"] for result in results]) / 2
    line = f"all {mean(lambda r: r['final'])} ±{spread:.1f}  no list {mean(lambda r: r['no list'])}"
    if results[0]["new"]:
        line += f"  fresh lists {mean(lambda r: r['fresh lists'])}"
        line += f"  new {mean(lambda r: np.mean(r['new']))}  added {mean(lambda r: r['added'][-1])}"
    return line


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("studies", nargs="*", help=f"of {', '.join(STUDIES)}; all by default")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--results", type=Path, default=Path(tempfile.gettempdir()) / "conda-runs")
    parser.add_argument("--figures", type=Path)
    options = parser.parse_args()
    lab, found = Lab(options.data, options.results / options.split, options.split), {}
    for study in options.studies or STUDIES:
        for label, run in STUDIES[study].items():
            results = [lab.result(f"{study} {label}", run, seed) for seed in run.seeds]
            found.setdefault(study, {})[label] = results
            print(f"{study:10} {label:26} {summary(results)}", flush=True)
    if options.figures:
        paper_figures.draw(found, options.figures)


if __name__ == "__main__":
    main()
