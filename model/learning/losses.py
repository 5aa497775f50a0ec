"""The losses. Equation numbers are those of the CoNDA paper."""

import torch
from torch import Tensor
from torch.nn import functional

from hotroute.model.routing.recipe import Recipe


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
