"""The domain attention paper's studies, with its own character and word models."""

import random
import time
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from benchmarks.domain_attention import methods
from benchmarks.domain_attention.lexicon import piece_vectors
from benchmarks.domain_attention.methods import DE_1, DE_2, DE_B
from benchmarks.domain_attention.networks import Panel, Settings
from benchmarks.experts_data import (
    arguments,
    pair,
    percents,
    print_table,
    read_domains,
    sample,
    texts,
)
from benchmarks.experts_figures import draw
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.experts.attention import Advice
from hotroute.model.experts.score import score

SOURCE_ROWS = 400
EPOCHS = 12
SOURCE_EPOCHS = 8
POOLED_EPOCHS = 5
TOPS = (1, 3, 5, 25)
PANEL_SIZES = (3, 10)
ORACLES = ("massive_calendar", "massive_play")
FORMS = {"DE^B": DE_B, "DE1": DE_1}


@dataclass(frozen=True)
class RememberingPanel(Panel):
    """Frozen experts give a target's rows the same advice under every method."""

    known: dict = field(default_factory=dict)

    def advise(self, sentences):
        key = (tuple(sentences.types), sentences.words.numpy().tobytes())
        known = self.known.setdefault(key, {})
        for name, expert in self.experts.items():
            if name not in known:
                known[name] = expert.advise(sentences, self.embeddings)
        return Advice.stack([known[name] for name in self.experts])

    def of(self, names):
        return replace(self, experts={name: self.experts[name] for name in names})


def measure(model, rows):
    return percents(score(rows, model.predict(texts(rows))))


class Bench:
    def __init__(self, data, results):
        self.results = results
        self.train, self.dev, self.test, self.whole_sources = (
            read_domains(data, f"experts/{name}") for name in ("train", "dev", "test", "sources")
        )
        self.sources = {name: sample(r, SOURCE_ROWS) for name, r in self.whole_sources.items()}
        self.settings = Settings(piece_vectors(open_encoder()), epochs=EPOCHS)

    @cached_property
    def panel(self):
        return methods.train_panel(self.sources, replace(self.settings, epochs=SOURCE_EPOCHS))

    def fresh_panel(self):
        return RememberingPanel(self.panel.experts, self.panel.embeddings)

    def study_target(self, name):
        train, test, panel = self.train[name], self.test[name], self.fresh_panel()
        attend = partial(methods.train_attending, settings=self.settings)
        best, by_top = methods.train_selective(
            train, self.dev[name], panel, self.settings, tops=TOPS
        )
        order = random.Random(name).sample(list(self.sources), len(self.sources))
        models = {
            "TARGET": methods.train_target(train, self.settings),
            **{method: attend(train, panel, form) for method, form in FORMS.items()},
            **{f"top {k}": model for k, model in by_top.items()},
            **{f"{k} experts": attend(train, panel.of(order[:k]), DE_2) for k in PANEL_SIZES},
        }
        found = {method: measure(model, test) for method, model in models.items()}
        found["DE2"] = found["25 experts"] = found["top 25"]
        found["DE^S2"], found["0 experts"] = found[f"top {best}"], found["TARGET"]
        return found | {"K'": best, "attention": by_top[25].attention_by_expert(texts(test))}

    def study_union(self):
        model = methods.train_union(self.sources | self.train, self.pooled_settings())
        return {name: measure(model, rows) for name, rows in self.test.items()}

    def study_adapted(self):
        models = methods.train_adapted(self.sources | self.train, self.pooled_settings())
        return {name: measure(models[name], rows) for name, rows in self.test.items()}

    def pooled_settings(self):
        """UNION and DA learn all seven targets in one model; the paper trains one for each."""
        return replace(self.settings, epochs=POOLED_EPOCHS, batch=32, rate=self.settings.rate / 2)

    def study_oracle(self, name):
        """The target's rows are from a source domain, and none is a row that its expert saw."""
        seen = set(texts(self.sources[name]))
        rows = sample([row for row in self.whole_sources[name] if row.utterance not in seen], None)
        train, test, panel = rows[:100], rows[100:600], self.fresh_panel()
        others = panel.of(source for source in self.sources if source != name)
        model = methods.train_attending(train, panel, DE_2, self.settings)
        weights = model.attention_by_expert(texts(test))
        top = max(weights, key=weights.get)
        return [
            name,
            pair(measure(methods.train_target(train, self.settings), test)),
            pair(measure(methods.train_attending(train, others, DE_2, self.settings), test)),
            pair(measure(model, test)),
            pair(measure(panel.experts[name], test)),
            f"{top} ({weights[top]:.2f})",
            f"{weights[name]:.2f}",
        ]

    def study_time(self):
        """Processor seconds for one epoch. DE^S2's include asking every expert about every row."""
        once, target = replace(self.settings, epochs=1, least_steps=1), self.train["reminder"]
        found = []
        for count in (1, 5, 15, 25):
            names = list(self.sources)[:count]
            panel = Panel({n: self.panel.experts[n] for n in names}, self.panel.embeddings)
            sources = {name: self.sources[name] for name in names}
            start = time.process_time()
            methods.train_adapted(sources | {"target": target}, once)
            middle = time.process_time()
            methods.train_attending(target, panel, replace(DE_2, top=3), once)
            rows = sum(map(len, sources.values()))
            found.append([count, rows, middle - start, time.process_time() - middle])
        return found


def report(targets, oracles, times):
    def table(title, columns):
        figures = np.array([[found[column] for column in columns] for found in targets.values()])
        rows = [[name, *map(pair, row)] for name, row in zip(targets, figures, strict=True)]
        print_table(title, ["target", *columns], [*rows, ["mean", *map(pair, figures.mean(0))]])

    table("Intent accuracy / slot F1", ["TARGET", "UNION", "DA", "DE^B", "DE1", "DE2", "DE^S2"])
    print("\nK', chosen on dev rows:", {name: found["K'"] for name, found in targets.items()})
    table("Selective attention", [f"top {k}" for k in TOPS])
    table("Learning curve", [f"{k} experts" for k in (0, *PANEL_SIZES, 25)])
    header = ["TARGET", "DE2 without it", "DE2", "the oracle alone", "top expert", "its weight"]
    print_table("With an oracle expert", ["domain", *header], oracles)
    print_table("Seconds an epoch", ["sources", "their rows", "DA", "DE^S2"], times)


def main():
    options = arguments(__doc__, ["all"])
    bench, run = Bench(options.data, options.results), options.results.figures
    targets = {
        name: run(f"paper-{name}", partial(bench.study_target, name)) for name in bench.train
    }
    oracles = [run(f"oracle-{name}", partial(bench.study_oracle, name)) for name in ORACLES]
    times = run("time", bench.study_time)
    for method, study in (("UNION", bench.study_union), ("DA", bench.study_adapted)):
        for name, figures in run(method, study).items():
            targets[name][method] = figures
    report(targets, oracles, times)
    if options.figures:
        draw(options.figures, targets, (0, *PANEL_SIZES, 25), times)


if __name__ == "__main__":
    main()
