"""Where training starts: the first base, and each domain's first row."""

import math
from collections.abc import Sequence

import numpy as np

from hotroute.model.arrays import Array, Floats, unit
from hotroute.model.encoders.background import NOISE, background_texts
from hotroute.model.encoders.base import Encoder
from hotroute.model.learning.examples import EncodedDomain
from hotroute.model.routing.inputs import text_key
from hotroute.model.routing.recipe import Recipe
from hotroute.model.routing.table import Base, Row

_BACKGROUND_WEIGHT = 4  # In domains: a few domains' own mean is no centre for the next ones.
_LISTS_FOR_ATTENTION = 32
_MOST_WORDS = 8192
_PROTOTYPES = 16


def start_base(recipe: Recipe, encoder: Encoder, domains: Sequence[EncodedDomain]) -> Base:
    origin = encoder.encode(background_texts()).vectors.mean(0)
    noise = unit(encoder.encode(NOISE).vectors - origin)
    lists = sum(bool(names) for domain in domains for names in domain.inputs.lists)
    if recipe.hidden == "selu":
        generator = np.random.default_rng(recipe.seed)
        shape = (2, encoder.width, recipe.hidden_width)
        weight, summary = generator.normal(0, (2 * encoder.width) ** -0.5, shape).astype(np.float32)
        bias, attends = np.zeros(recipe.hidden_width, np.float32), lists > 0
    else:
        weight, bias = _whitening(recipe, origin, domains)
        summary, attends = np.zeros_like(weight), lists >= _LISTS_FOR_ATTENTION
    bonus = _fit_bonus(recipe.bonus, domains)
    summary_weight = summary if attends else None
    return Base(recipe, weight, bias, summary_weight, bonus, origin, noise, len(domains))


def _whitening(
    recipe: Recipe, origin: Floats, domains: Sequence[EncodedDomain]
) -> tuple[Floats, Floats]:
    """Shrink the directions in which one domain's examples differ among themselves."""
    width = len(origin)
    means = np.array([domain.inputs.vectors.mean(0) for domain in domains])
    # What descriptions have in common, requests do not: centring on it would tilt every request.
    spoken = means[[len(domain.inputs) > domain.described for domain in domains]].sum(0)
    centre = (spoken + _BACKGROUND_WEIGHT * origin) / (len(means) + _BACKGROUND_WEIGHT)
    spread = np.eye(width) * 1e-9
    for domain, mean in zip(domains, means, strict=True):
        residuals = domain.inputs.vectors - mean
        spread += residuals.T @ residuals * min(1, 200 / len(residuals))
    freedom = sum(min(200, len(domain.inputs)) - 1 for domain in domains)
    shrinkage = recipe.shrinkage + (1 - recipe.shrinkage) * 200 / (200 + freedom)
    sizes, axes = np.linalg.eigh(spread * width / np.trace(spread))
    weight = axes / np.sqrt((1 - shrinkage) * sizes + shrinkage) @ axes.T
    return weight.astype(np.float32), (-centre @ weight).astype(np.float32)


def _fit_bonus(prior: float, domains: Sequence[EncodedDomain]) -> float:
    """The log odds ratio of being enabled, between an example's own domain and any other."""
    names = {domain.name for domain in domains}
    lists = [(d.name, names.intersection(e)) for d in domains for e in d.inputs.lists if e]
    if not prior or not lists or len(names) < 2:
        return prior
    own = sum(name in enabled for name, enabled in lists)
    others = sum(len(enabled) for _, enabled in lists) - own
    odds = (own + 1) / (len(lists) - own + 1)
    other_odds = (others + 1) / (len(lists) * (len(names) - 1) - others + 1)
    # Examples often come with just their own domain enabled, which says little about real users.
    fitted = min(max(math.log(odds / other_odds), 0.0), 5.0)
    return prior + (fitted - prior) * len(lists) / (len(lists) + 100)


def start_row(base: Base, domain: EncodedDomain) -> Row:
    recipe, inputs = base.recipe, domain.inputs
    dense = base.hidden(inputs.vectors).mean(0)
    ids, places = np.unique(inputs.words.ids, return_inverse=True)
    sums = np.bincount(places, inputs.words.sizes()[inputs.words.owners()], len(ids))
    kept = np.sort(np.argsort(-sums, kind="stable")[: _MOST_WORDS if recipe.word_weight else 0])
    weights = (sums[kept] * base.word_share / len(inputs)).astype(np.float32)
    length = np.float32(max(math.hypot(np.linalg.norm(dense), np.linalg.norm(weights)), 1e-12))
    keys = np.unique([text_key(text) for text in inputs.texts])
    mean = inputs.vectors.mean(0)
    dense, embedding = dense / length, base.centred(mean)
    if recipe.hidden == "selu":  # The paper's parameters start at random.
        generator = np.random.default_rng([recipe.seed, abs(text_key(domain.name))])
        dense, embedding = (
            generator.uniform(-1, 1, size).astype(np.float32) / math.sqrt(size)
            for size in (len(dense), len(embedding))
        )
    return Row(
        dense=dense,
        word_ids=ids[kept],
        word_weights=weights / length,
        embedding=embedding,
        mean=mean,
        prototypes=_prototypes(base.centred(inputs.vectors[:2048])),
        keys=keys,
        gain=size_gain(recipe, len(keys)),
        availability=domain.availability,
    )


def size_gain(recipe: Recipe, examples: int) -> float:
    """The mean of few examples is partly noise, so its cosines run low. This makes up for it."""
    return math.sqrt(1 + recipe.size_correction / (examples + 2))


def _prototypes(vectors: Floats) -> Array:
    """Spherical k-means, started from examples that lie far apart."""
    centres = vectors
    if len(vectors) > _PROTOTYPES:
        chosen, nearest = [0], vectors @ vectors[0]
        while len(chosen) < _PROTOTYPES:
            chosen.append(int(nearest.argmin()))
            nearest = np.maximum(nearest, vectors @ vectors[chosen[-1]])
        centres = vectors[chosen]
        for _ in range(3):
            members = (vectors @ centres.T).argmax(1) == np.arange(_PROTOTYPES)[:, None]
            centres = unit(members.astype(np.float32) @ vectors)
    peaks = np.maximum(np.abs(centres).max(1, keepdims=True), 1e-12)
    rounded: Array = np.round(centres / peaks * 127).astype(np.int8)
    return rounded
