"""Routing in English, German and Japanese, and which encoder `auto` chooses for each public set.

python -m benchmarks.languages DATA_DIR [--split dev] [--encoder NAME] [--only STUDY...]

Each of MASSIVE's scenarios is a domain. Four are left untaught, and their rows are the strays.
"""

import random
from dataclasses import replace

import numpy as np

from benchmarks.data import SETS, load, parser_of, read_rows
from benchmarks.messy import with_typo
from benchmarks.traffic import BOTS, Bench, ask, show
from hotroute.model.encoders.base import AUTO
from hotroute.model.encoders.choice import Languages, encoder_for
from hotroute.model.evaluation.traffic import measure_traffic
from hotroute.model.routing.confidence import REFUSAL_RATE
from tests.model.building import a_domain

LANGUAGES = ("en", "de", "ja")
UNTAUGHT = {"cooking", "iot", "transport", "weather"}
SEEDS = range(3)


def domains_of(bench, language, seed, size=30):
    draw, domains = random.Random(seed), load(bench.folder, f"massive_{language}").domains
    taught = sorted((d for d in domains if d.name not in UNTAUGHT), key=lambda d: d.name)
    return [a_domain(d.name, tuple(draw.sample(d.examples, size))) for d in taught]


def rows_of(bench, language):
    rows = read_rows(bench.folder / f"massive_{language}" / f"{bench.split}.jsonl")
    return [row | {"domain": None} if row["domain"] in UNTAUGHT else row for row in rows]


def figures(state, rows):
    answers, labels = ask(state, rows), [row["domain"] for row in rows]
    found = measure_traffic(answers, labels)
    strays = [a.domain is None for a, label in zip(answers, labels, strict=True) if not label]
    shares = found.first_candidate, found.answered_and_right, np.mean(strays)
    refused = state.model.calibration.refused_share(REFUSAL_RATE) or 0
    return 100 * np.array([*shares, found.wrong_when_sure or 0, found.calibration_error, refused])


def routing(bench):
    print("first candidate, answered and right, strays refused, wrong when sure,")
    print("calibration error, held-out examples refused")
    for size in (30, 5):
        for language in LANGUAGES:
            states = [bench.fit(domains_of(bench, language, seed, size)) for seed in SEEDS]
            found = [figures(state, rows_of(bench, language)) for state in states]
            show(f"{language}, {size} examples a domain", np.mean(found, 0))


def slips(bench):
    print("German, first candidate: with and without spelling repair")
    clean, draw = rows_of(bench, "de"), random.Random(0)
    slipped = [row | {"utterance": with_typo(row["utterance"], draw, 5)} for row in clean]
    states = [bench.fit(domains_of(bench, "de", seed)) for seed in SEEDS]
    for label, rows in (("as published", clean), ("one typo", slipped)):
        found = [[figures(s, rows)[0] for s in (state, _unrepaired(state))] for state in states]
        show(label, np.mean(found, 0))


def _unrepaired(state):
    table = state.model.served
    base = replace(table.base, recipe=replace(table.base.recipe, repair_spelling=False))
    return replace(state, model=replace(state.model, served=replace(table, base=base)))


def detection(bench):
    print("the share of examples that are judged not to be English, and the encoder")
    for name in (*SETS, *BOTS, "toole", "alexa_skills", *(f"massive_{it}" for it in LANGUAGES)):
        judged = {d.name: Languages.of(d) for d in load(bench.folder, name).domains}
        examples, foreign = np.sum(list(judged.values()), 0)
        print(f"{name:16} {foreign / examples:7.1%}  {encoder_for(judged)}")


STUDIES = {study.__name__: study for study in (routing, slips, detection)}


def main():
    parser = parser_of(__doc__, list(STUDIES))
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--encoder", default=AUTO)
    given = parser.parse_args()
    bench = Bench(given.data, given.split, given.encoder)
    for name in given.only:
        STUDIES[name](bench)


if __name__ == "__main__":
    main()
