"""The served experts: accuracy with and without attention, the choice of form, and Japanese."""

from functools import cache, cached_property, partial

import numpy as np
import torch

from benchmarks.domain_attention.attention import AttentionForm, PaperAttention
from benchmarks.experts_data import (
    arguments,
    pair,
    percents,
    print_table,
    read_domains,
    sample,
    texts,
)
from hotroute.model.encoders.base import EncoderSpec, quiet
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.experts.expert import Expert
from hotroute.model.experts.features import encode_all_words
from hotroute.model.experts.head import Tensors, train_head
from hotroute.model.experts.labels import best_tags
from hotroute.model.experts.score import score
from hotroute.model.experts.sources import choose_sources
from hotroute.model.experts.training import ExpertTrainer, measure, train_expert
from tests.model.building import a_domain

SEEDS = (0, 1, 2)
SIZES = {"50 rows": 50, "all rows": None}
FORMS = {
    "no experts": None,
    "feed-forward": AttentionForm("feedforward"),
    "dot, labels": AttentionForm("dot", labels=True),
    "bilinear, labels": AttentionForm("bilinear", labels=True),
    "feed-forward, labels": AttentionForm("feedforward", labels=True),
}
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Bench:
    def __init__(self, data, results):
        self.data, self.results = data, results
        self.encoder = open_encoder()
        self.train = read_domains(data, "experts/train")
        self.rows = cache(self._rows)

    def _rows(self, split, target):
        rows = read_domains(self.data, f"experts/{split}")[target]
        return rows, list(encode_all_words(texts(rows), self.encoder))

    @cached_property
    def sources(self):
        """Only a domain's plain expert is ever attended to, so the sources need no other."""

        def plain(name, rows):
            trainer = ExpertTrainer(a_domain(name, tuple(rows)), self.encoder)
            return trainer.train(trainer.rows, [])

        return [
            self.results.blob(f"source-{name}", partial(plain, name, rows))
            for name, rows in read_domains(self.data, "experts/sources").items()
        ]

    def trainer(self, target, size, seed):
        domain = a_domain(target, tuple(sample(self.train[target], size, seed)))
        return ExpertTrainer(domain, self.encoder, self.sources, seed=seed)

    def each(self, study, compute, size, seeds):
        """The results by seed, then by target."""
        _ = self.sources
        run = self.results.figures
        return [
            [run(f"{study}-{t}-{size}-{s}", partial(compute, t, size, s)) for t in self.train]
            for s in seeds
        ]

    def served(self, target, size, seed):
        trainer = self.trainer(target, size, seed)
        trained = trainer.run()
        attending = trained.attending or trainer.train(
            trainer.rows, choose_sources(trainer.rows, trainer.labels, trainer.candidates)
        )
        plain, heard = (
            percents(measure(Expert(blob, trainer.candidates.get), *self.rows("test", target)))
            for blob in (trained.plain, attending)
        )
        kept = trained.attending is not None
        return {"plain": plain, "always": heard, "served": heard if kept else plain, "kept": kept}

    def accuracy(self):
        for title, size in SIZES.items():
            runs = self.each("test", self.served, size, SEEDS)
            kinds = ("plain", "always", "served")
            table = np.array([[[run[k] for k in kinds] for run in seed] for seed in runs])
            rows = [[t, *map(pair, r)] for t, r in zip(self.train, table.mean(0), strict=True)]
            rows.append(["mean", *map(pair, table.mean((0, 1)))])
            rows += [[f"seed {s}", *map(pair, table[s].mean(0))] for s in SEEDS]
            kept = [run["kept"] for seed in runs for run in seed]
            title += f", test: intent accuracy / slot F1. Attention kept {sum(kept)} of {len(kept)}"
            print_table(title, ["target", "no experts", "always attending", "served"], rows)

    def on_dev(self, target, size, seed):
        trainer = self.trainer(target, size, seed)
        sources = choose_sources(trainer.rows, trainer.labels, trainer.candidates)
        examples, readings = self.rows("dev", target)
        blank = [(type(e)(e.utterance), r) for e, r in zip(examples, readings, strict=True)]
        found = []
        for form in FORMS.values():
            names = sources if form else []
            attention = partial(PaperAttention, form=form)
            head = train_head(trainer.tensors(trainer.rows, names), seed, quiet, attention)
            dev = Tensors(blank, trainer.labels, [trainer.candidates[n] for n in names], "cpu")
            found.append(percents(score(examples, answers(head, dev, readings))))
        return found

    def forms(self):
        found = np.mean(self.each("dev", self.on_dev, 50, SEEDS[:1]), (0, 1))
        rows = zip(FORMS, map(pair, found), strict=True)
        print_table("Forms of attention, dev", ["form", "50 rows"], rows)

    def japanese(self):
        train, test = (read_domains(self.data, f"massive_ja/{s}") for s in ("train", "test"))

        def run(spec):
            encoder, found = open_encoder(spec), []
            for name in ("alarm", "calendar", "iot", "weather"):
                trained = train_expert(a_domain(name, tuple(sample(train[name], 300))), encoder)
                readings = encode_all_words(texts(test[name]), encoder)
                found.append(percents(measure(trained.expert(), test[name], readings)))
            return np.mean(found, 0).tolist()

        rows = [
            [spec.name, pair(self.results.figures(f"japanese-{i}", partial(run, spec)))]
            for i, spec in enumerate([self.encoder.spec, EncoderSpec(MULTILINGUAL)])
        ]
        print_table("Four Japanese domains of 300 rows, test", ["encoder", "no experts"], rows)


@torch.no_grad()
def answers(head, tensors, readings):
    states, intents, _ = tensors.run(head, np.arange(len(readings)))
    steps, labels = head.slots.steps().numpy(), tensors.labels
    for reading, scores, intent in zip(readings, head.slots.scores(states), intents, strict=True):
        tags = best_tags(scores[: len(reading.words)].numpy(), steps)
        yield labels.intents[intent.argmax()], labels.slots_of(tags, reading.words, reading.text)


def main():
    options = arguments(__doc__, ["forms", "accuracy", "japanese"])
    bench = Bench(options.data, options.results)
    for study in options.only:
        getattr(bench, study)()


if __name__ == "__main__":
    main()
