"""The methods that the paper compares (section 5.2)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from torch import Tensor, nn

from benchmarks.domain_attention.attention import AttentionForm
from benchmarks.domain_attention.label_embeddings import embed_labels
from benchmarks.domain_attention.lexicon import Lexicon, Sentences
from benchmarks.domain_attention.networks import WIDTH, Attending, Individual, Panel, Settings
from hotroute.model.experts.labels import Labels
from hotroute.model.experts.layers import PaddedBiLstm
from hotroute.model.experts.optimiser import batches, fit
from hotroute.model.experts.score import score
from hotroute.model.runtime.training import seeded
from hotroute.model.schema.domain import Example

Examples = Sequence[Example]
Model = TypeVar("Model", bound=Individual)

DE_B = AttentionForm("uniform")
DE_1 = AttentionForm("dot")
DE_2 = AttentionForm("dot", labels=True)


def train_target(examples: Examples, settings: Settings) -> Individual:
    """TARGET: one domain by itself. The experts are trained this way too."""
    return _train(examples, settings, lambda labels, lexicon: Individual(labels, lexicon, settings))


def train_union(domains: Mapping[str, Examples], settings: Settings) -> Individual:
    """UNION: one model for the rows and the labels of all domains."""
    return train_target([row for rows in domains.values() for row in rows], settings)


def train_adapted(domains: Mapping[str, Examples], settings: Settings) -> dict[str, Individual]:
    """DA: an LSTM for each domain beside a generic one, all trained together."""
    sentences = {name: _sentences(rows, settings) for name, rows in domains.items()}
    with seeded(settings.seed, settings.device):
        lexicon = Lexicon([word for some in sentences.values() for word in some.types])
        generic = PaddedBiLstm(Lexicon.width, WIDTH // 2)
        models = {
            name: Individual(Labels.of(rows), lexicon, settings, 2 * WIDTH, generic)
            for name, rows in domains.items()
        }
        network = nn.ModuleList(models.values()).to(settings.device)
        streams = [_losses(models[name], rows, sentences[name]) for name, rows in domains.items()]
        sizes = np.array([len(rows) for rows in domains.values()])
        steps = _steps(int(sizes.sum()), settings)
        turns = np.random.default_rng(settings.seed).choice(len(sizes), steps, p=sizes / sum(sizes))
        fit(network, (next(streams[turn]) for turn in turns), steps, settings.rate)
    return models


def train_panel(sources: Mapping[str, Examples], settings: Settings) -> Panel:
    experts = {name: train_target(rows, settings) for name, rows in sources.items()}
    return Panel(experts, embed_labels((row for rows in sources.values() for row in rows), WIDTH))


def train_attending(
    examples: Examples, panel: Panel, form: AttentionForm, settings: Settings
) -> Attending:
    """DE^B, DE^1 or DE^2 by the form, and DE^S2 at a given K' where it has a `top`."""
    return _train(
        examples, settings, lambda labels, words: Attending(labels, words, settings, panel, form)
    )


def train_selective(
    examples: Examples,
    dev: Examples,
    panel: Panel,
    settings: Settings,
    form: AttentionForm = DE_2,
    tops: Sequence[int] = (1, 3, 5, 25),
) -> tuple[int, dict[int, Attending]]:
    """DE^S2: the K' that does best on the dev rows, and the model for each K'."""
    models = {k: train_attending(examples, panel, replace(form, top=k), settings) for k in tops}
    texts = [row.utterance for row in dev]
    return max(tops, key=lambda k: score(dev, models[k].predict(texts)).merit), models


def _train(
    examples: Examples, settings: Settings, build: Callable[[Labels, Lexicon], Model]
) -> Model:
    sentences = _sentences(examples, settings)
    with seeded(settings.seed, settings.device):
        model = build(Labels.of(examples), Lexicon(sentences.types)).to(settings.device)
        steps = _steps(len(examples), settings)
        fit(model, _losses(model, examples, sentences), steps, settings.rate)
    return model


def _sentences(examples: Examples, settings: Settings) -> Sentences:
    return Sentences([row.utterance for row in examples], settings.vectors, settings.device)


def _losses(model: Individual, examples: Examples, sentences: Sentences) -> Iterator[Tensor]:
    rows = batches(sentences.lengths, model.settings.batch, model.settings.seed)
    return map(model.objective(examples, sentences), rows)


def _steps(rows: int, settings: Settings) -> int:
    return max(settings.least_steps, settings.epochs * rows // settings.batch)
