"""The one training loop: new rows learn to win their examples, beside any frozen ones.

Equation numbers are those of the CoNDA paper.
"""

import copy
import math
from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hotroute.model.encoders.base import Progress
from hotroute.model.learning.problem import Problem
from hotroute.model.routing.network import Network, TrainingBatch
from hotroute.model.routing.recipe import Recipe
from hotroute.model.runtime.arrays import Array, Floats
from hotroute.model.runtime.training import Adam

_MOST_STEPS = 300
_LEAST_STEPS = 30
_LEAST_PASSES = 4
_DEV_SHARE = 0.1
_SUMMARY_RATE = 0.05
_EPSILON = 1e-3


class _Step(NamedTuple):
    batch: TrainingBatch
    labels: Tensor
    weights: Tensor
    rest: Tensor | None


def train(problem: Problem, device: str, progress: Progress) -> Network:
    trainer = _Trainer(problem, device)
    with torch.enable_grad():
        if problem.new.base.recipe.loss == "softmax":
            trainer.by_steps(progress)
        else:
            trainer.by_epochs(progress)
    return trainer.network


class _Trainer:
    def __init__(self, problem: Problem, device: str) -> None:
        self.network = Network(problem.new, problem.frozen, device, joint=problem.joint)
        self._hidden = _hidden_at_start(problem) if problem.hidden is None else problem.hidden
        self._problem = problem
        self._recipe = recipe = problem.new.base.recipe
        self._random = np.random.default_rng(recipe.seed)
        first = not problem.frozen.names and problem.joint
        self._rate = recipe.joint_rate if first else recipe.add_rate
        self._epochs = recipe.joint_epochs if first else recipe.add_epochs
        self._batch = recipe.joint_batch if first else recipe.add_batch
        epsilon = _EPSILON if recipe.loss == "softmax" else 1e-8
        self._optimiser = Adam(*self._groups(), epsilon=epsilon)
        self._likeness = None
        if problem.frozen.names and problem.new.base.summary_weight is not None:
            new, old = (
                self.network.tensor(np.array([row.mean for row in table.rows.values()]))
                for table in (problem.new, problem.frozen)
            )
            self._likeness = similarity_weights(new, old, recipe)

    def _groups(self) -> list[tuple[list[Tensor], float]]:
        network, whitened = self.network, self._recipe.hidden == "whitening"
        rates = [(network.rows, 1.0), (network.embeddings, 1.0)]
        rates += [(network.word_weights, self._recipe.word_rate)]
        rates += [(each, 1.0) for each in network.layer]
        if self._problem.joint and network.summary_weight is not None:
            rates += [(network.summary_weight, _SUMMARY_RATE if whitened else 1.0)]
        return [([p.requires_grad_()], self._rate * share) for p, share in rates]

    def by_steps(self, progress: Progress) -> None:
        """A bounded number of steps, in which every domain weighs the same."""
        wanted = math.ceil(self._epochs * len(self._problem.inputs) / self._batch)
        steps = max(min(wanted, int(_MOST_STEPS * self._problem.share)), _LEAST_STEPS)
        for done, step in zip(range(steps), self._weighted_steps(steps), strict=False):
            self._descend(step, min(1.0, 2 * (1 - done / steps)))
            progress(done / steps)

    def _weighted_steps(self, steps: int) -> Iterator[_Step]:
        """Batches are built once and reused, unless the steps allow few passes over the inputs."""
        weights, labels = self._problem.weights, self._problem.labels
        count = math.ceil(len(weights) / self._batch)
        if count * _LEAST_PASSES > steps:
            return self._drawn_steps()
        # Each domain's inputs are dealt out in turn, so that every batch is like the whole.
        order = np.lexsort((self._random.random(len(labels)), labels))
        dealt = (np.sort(order[start::count]) for start in range(count))
        return cycle(self._step(places, weights[places] * count) for places in dealt)

    def _drawn_steps(self) -> Iterator[_Step]:
        weights = self._problem.weights
        bounds = np.cumsum(weights, dtype=np.float64)
        even = np.full(self._batch, bounds[-1] / self._batch, np.float32)
        while True:
            yield self._step(
                bounds.searchsorted(self._random.random(self._batch) * bounds[-1]), even
            )

    def by_epochs(self, progress: Progress) -> None:
        """As the paper trains: shuffled epochs, of which the best on held-out rows is kept."""
        order = self._random.permutation(len(self._problem.inputs))
        dev, taught = np.split(order, [min(int(_DEV_SHARE * len(order)), 4096)])
        check, best, kept = self._mean_step(dev) if len(dev) else None, 0.0, None
        for epoch in range(self._epochs):
            self._random.shuffle(taught)
            for start in range(0, len(taught), self._batch):
                self._descend(self._mean_step(taught[start : start + self._batch]))
                progress((epoch + start / len(taught)) / self._epochs)
            if check and (accuracy := self._accuracy(check)) >= best:
                best, kept = accuracy, copy.deepcopy(self.network.state_dict())
        if kept:
            self.network.load_state_dict(kept)

    def _mean_step(self, places: Array) -> _Step:
        return self._step(places, np.full(len(places), 1 / len(places), np.float32))

    def _step(self, places: Array, weights: Floats) -> _Step:
        problem, tensor = self._problem, self.network.tensor
        batch = self.network.batch(problem.inputs.take(places), self._hidden[places])
        rest = None if problem.rest is None else tensor(problem.rest[places])
        return _Step(batch, tensor(problem.labels[places]), tensor(weights), rest)

    def _descend(self, step: _Step, share_of_rate: float = 1.0) -> None:
        loss = self._losses(step) @ step.weights
        if self._likeness is not None:
            new, old = self.network.embeddings, self.network.frozen_embeddings
            loss = loss + embedding_regulariser(new, old, self._likeness, self._recipe)
        torch.autograd.backward(loss)
        self._optimiser.step(share_of_rate)

    def _losses(self, step: _Step) -> Tensor:
        if self._recipe.loss == "hinge":
            return hinge(self._all_scores(step.batch), step.labels, self._recipe)
        if self._recipe.loss == "sigmoid":
            return sigmoid(self._all_scores(step.batch), step.labels)
        logits = self.network(step.batch, self.network.hidden(step.batch)) * self._recipe.scale
        count = logits.shape[1]
        if self._recipe.margin:
            own = step.labels[:, None] == torch.arange(count, device=logits.device)
            logits = logits - own * (self._recipe.margin * self._recipe.scale)
        if step.batch.enabled is not None:  # So that attention learns only what the bonus cannot.
            logits = logits + step.batch.enabled[:, :count] * self._problem.new.base.bonus
        if step.rest is not None:
            logits = torch.cat([logits, step.rest[:, None]], 1)
        return functional.cross_entropy(logits, step.labels.clamp_max(count), reduction="none")

    def _all_scores(self, batch: TrainingBatch) -> Tensor:
        hidden = self.network.hidden(batch)
        return torch.cat([self.network(batch, hidden), hidden @ self.network.frozen_rows.T], 1)

    @torch.no_grad()
    def _accuracy(self, step: _Step) -> float:
        return float((self._all_scores(step.batch).argmax(1) == step.labels).float().mean())


def _hidden_at_start(problem: Problem) -> Floats:
    attends = problem.new.base.summary_weight is not None
    table = problem.frozen.changed(problem.new.rows) if attends else problem.new
    return table.hidden_of(problem.inputs)


def hinge(scores: Tensor, labels: Tensor, recipe: Recipe) -> Tensor:
    """Eq. 2, for each utterance."""
    own = functional.one_hot(labels, scores.shape[1]).bool()
    return torch.where(own, recipe.delta_pos - scores, scores - recipe.delta_neg).relu().sum(1)


def sigmoid(scores: Tensor, labels: Tensor) -> Tensor:
    """The log-sigmoid loss of the paper's linear baselines, for each utterance."""
    own = functional.one_hot(labels, scores.shape[1]).to(scores.dtype)
    return functional.binary_cross_entropy_with_logits(scores, own, reduction="none").sum(1)


def similarity_weights(new_means: Tensor, old_means: Tensor, recipe: Recipe) -> Tensor:
    """The lambdas of Eq. 3, for each new domain and each old one."""
    likeness = (functional.normalize(new_means) @ functional.normalize(old_means).T).relu()
    return recipe.lambda_dsl * (likeness if recipe.weighted_der else torch.ones_like(likeness))


def embedding_regulariser(new: Tensor, old: Tensor, weights: Tensor, recipe: Recipe) -> Tensor:
    """Eq. 3, summed over the new embeddings."""
    cosines = functional.normalize(new) @ functional.normalize(old).T
    similarity = (weights * (recipe.delta_der - cosines).relu()).sum()
    return similarity + recipe.lambda_norm / 2 * new.square().sum()
