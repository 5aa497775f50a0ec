"""Where training starts: the first base, and each domain's first row."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hotroute.model.encoders.background import background_and_noise
from hotroute.model.encoders.base import Encoder
from hotroute.model.encoders.choice import reads_only_english
from hotroute.model.learning.examples import EncodedDomain
from hotroute.model.routing.features import Features
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.layers import DenseLayer, LowRankLayer
from hotroute.model.routing.recipe import Recipe
from hotroute.model.routing.table import Base, Row
from hotroute.model.runtime.arrays import Array, Floats, quantised, unit
from hotroute.model.text.keys import text_key
from hotroute.model.text.languages import is_foreign, script_of

_MOST_JUDGED = 32  # Of one domain's examples.
_LEAST_EXAMPLES = 3
# Ordinary text counts as this many domains in the centre, which few domains would skew.
_BACKGROUND_WEIGHT = 4
_LISTS_FOR_ATTENTION = 32
_LEAST_NAME_COSINE = 0.2
_MOST_WORDS = 8192
_PROTOTYPES = 16
_ROUNDING = 1e-5


def start_base(features: Features, domains: Sequence[EncodedDomain]) -> Base:
    recipe, encoder = features.recipe, features.encoder
    ordinary, gibberish = map(features.vectors, background_and_noise(encoder))
    origin, offsets = ordinary.mean(0), ordinary[:0]
    if recipe.any_language:
        offsets, shift = _language_offsets(encoder, origin, domains)
        origin = origin + shift
    noise = unit(gibberish - origin)
    lists = sum(bool(names) for domain in domains for names in domain.inputs.lists)
    layer: DenseLayer | LowRankLayer
    if recipe.hidden == "selu":
        generator = np.random.default_rng(recipe.seed)
        shape = (2, len(origin), recipe.hidden_width)
        weight, summary = generator.normal(0, (2 * len(origin)) ** -0.5, shape).astype(np.float32)
        layer, attends = DenseLayer(weight, np.zeros(recipe.hidden_width, np.float32)), lists > 0
    else:
        layer = _whitening(recipe, origin, encoder.width, domains, offsets)
        summary, attends = np.zeros((len(origin),) * 2, np.float32), lists >= _LISTS_FOR_ATTENTION
    bonus = _fit_bonus(recipe.bonus, domains)
    summary_weight = summary if attends else None
    count, vocabulary = len(domains), features.vocabulary
    return Base(recipe, layer, summary_weight, bonus, origin, noise, count, vocabulary)


def _language_offsets(
    encoder: Encoder, origin: Floats, domains: Sequence[EncodedDomain]
) -> tuple[Floats, Floats]:
    """For each script, how far its foreign examples lie from English text; and the mean shift.

    That offset says nothing of the topic. Left in, it makes all German texts look alike.
    A multilingual encoder is trained to give translations one vector. Its last layer is left alone.
    """
    groups, judged = defaultdict[str, list[Floats]](list), 0
    for inputs in (domain.inputs for domain in domains):
        places = range(0, len(inputs), len(inputs) // _MOST_JUDGED + 1)
        foreign = [place for place in places if is_foreign(inputs.texts[place])]
        # Where most of a domain is foreign, so are its examples that are too short to tell.
        judged += len(foreign) if 3 * len(foreign) > 2 * len(places) else len(places)
        for place in foreign:
            groups[script_of(inputs.texts[place])].append(inputs.vectors[place])
    found = [group for group in groups.values() if len(group) >= _LEAST_EXAMPLES]
    offsets = np.array([np.mean(group, 0) - origin for group in found], np.float32)
    offsets = offsets.reshape(-1, len(origin))
    if not reads_only_english(encoder):
        offsets[:, : encoder.width] = 0
    shares = np.array([len(group) / judged for group in found], np.float32)
    return offsets[offsets.any(1)], shares @ offsets


def _whitening(
    recipe: Recipe,
    origin: Floats,
    last_layer: int,
    domains: Sequence[EncodedDomain],
    ignored: Floats,
) -> LowRankLayer:
    """Shrink the directions in which one domain's examples differ, and drop the `ignored` ones.

    The first `last_layer` numbers of a vector are from the last layer, and any others the middle.
    """
    width = len(origin)
    means = np.array([domain.inputs.vectors.mean(0) for domain in domains])
    # Descriptions are worded unlike requests, so domains with no examples are left out here.
    spoken = means[[len(domain.inputs) > domain.described for domain in domains]].sum(0)
    centre = (spoken + _BACKGROUND_WEIGHT * origin) / (len(means) + _BACKGROUND_WEIGHT)
    freedom = sum(min(200, len(domain.inputs)) - 1 for domain in domains)
    prior = recipe.shrinkage_examples
    shrinkage = recipe.shrinkage + (1 - recipe.shrinkage) * prior / (prior + freedom)
    dropped = np.linalg.qr(ignored.T).Q.T
    sizes, axes = _spread([domain.inputs.vectors for domain in domains], dropped)
    sizes = sizes * width / max(sizes.sum(), 1e-6)
    rank = min(recipe.hidden_rank, width - 1)
    # All directions past the first `rank` count as having their mean variance.
    variances = np.append(sizes[:rank], sizes[rank:].sum() / (width - rank))
    factors = ((1 - shrinkage) * variances + shrinkage) ** -0.5
    losses = np.sqrt(np.maximum(1 - factors[:-1] / factors[-1], 0))
    axes = np.vstack([dropped, axes[:rank] * losses[:, None]]).astype(np.float32)
    scales = np.full(width, factors[-1], np.float32)
    # The middle layer also encodes wording, so it gains weight only as examples grow.
    scales[last_layer:] *= freedom / (freedom + recipe.middle_examples)
    unbiased = LowRankLayer(axes, scales, np.zeros_like(scales))
    return replace(unbiased, bias=-unbiased(centre.astype(np.float32)))


def _spread(domains: Sequence[Floats], dropped: Array) -> tuple[Array, Array]:
    """The variances within domains, greatest first, and their axes as rows.

    A domain counts as 200 examples at most. The `dropped` directions have no variance.
    """
    parts = [(own - own.mean(0)) * np.float32(min(1, 200 / len(own)) ** 0.5) for own in domains]
    residuals = np.concatenate(parts)
    if len(dropped):
        residuals -= residuals @ dropped.T @ dropped
    if len(residuals) < residuals.shape[1]:  # The same result, from a smaller matrix.
        sizes, mixes = np.linalg.eigh(residuals @ residuals.T)
        axes = unit(mixes.T @ residuals)
    else:
        sizes, columns = np.linalg.eigh(residuals.T @ residuals)
        axes = columns.T
    kept = sizes > _ROUNDING * max(sizes[-1], 1)
    return sizes[kept][::-1], axes[kept][::-1]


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


def training_inputs(base: Base, domain: EncodedDomain) -> Inputs:
    """Its examples, and its name if that is like them. A name such as `intent_17` is not."""
    if domain.title:
        both = np.stack([domain.title.vectors[0], domain.inputs.vectors.mean(0)])
        title, mean = unit(base.hidden(both))
        if title @ mean >= _LEAST_NAME_COSINE:
            return Inputs.join([domain.inputs, domain.title])
    return domain.inputs


def start_row(base: Base, domain: EncodedDomain, taught: Inputs) -> Row:
    """`taught` are its `training_inputs`."""
    recipe, inputs = base.recipe, domain.inputs
    dense = base.hidden(taught.vectors).mean(0)
    ids, places = np.unique(taught.words.ids, return_inverse=True)
    sums = np.bincount(places, taught.words.sizes(), len(ids))
    kept = np.sort(np.argsort(-sums, kind="stable")[: _MOST_WORDS if recipe.word_weight else 0])
    weights = (sums[kept] * base.word_share / len(taught)).astype(np.float32)
    length = np.float32(max(math.hypot(np.linalg.norm(dense), np.linalg.norm(weights)), 1e-12))
    keys = np.unique([recipe.key(text) for text in inputs.texts])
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
        prototypes=_prototypes(base.centred(domain.written_vectors()[:2048])),
        keys=keys,
        gain=size_gain(recipe, len(keys)),
        is_tool=domain.is_tool,
        availability=domain.availability,
    )


def untrained_row(base: Base, domain: EncodedDomain) -> Row:
    """For a `never` domain. One row cannot cover unrelated strays without covering much else."""
    width, hidden, none = len(base.origin), len(base.layer.bias), np.empty(0, np.float32)
    return Row(
        dense=np.zeros(hidden, np.float32),
        word_ids=np.empty(0, np.uint32),
        word_weights=none,
        embedding=np.zeros(width, np.float32),
        mean=domain.inputs.vectors.mean(0),
        prototypes=np.empty((0, width), np.int8),
        keys=np.unique([base.recipe.key(text) for text in domain.inputs.texts]),
        gain=0.0,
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
    return quantised(centres)
