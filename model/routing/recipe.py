"""A recipe picks the network's form, the loss, the regulariser and the exemplars."""

from dataclasses import dataclass, replace
from typing import Literal

from hotroute.model.text.keys import masked_key, text_key

RecipeName = Literal["default", "paper"]


@dataclass(frozen=True)
class Recipe:
    """A model keeps its recipe by value, so a later change of defaults cannot alter it.

    A field that a stored recipe lacks takes its default, so each default is what the model did
    before the field existed. `DEFAULT` holds the settings of a new model.

    The equation numbers are those of the CoNDA paper (Li et al., 2019).
    """

    name: str = "default"

    masks: bool = False
    """Whether a text is masked first, so that it and its masked form are one to the model."""
    read_emoji: bool = False
    read_styled: bool = False
    """Whether bold, script and full-width letters are read as plain ones."""
    drop_courtesy: bool = False
    """Whether greetings, thanks and signatures around a request are left unread."""
    repair_spelling: bool = False
    middle_layer: bool = False
    """Whether the encoder's middle layer is pooled beside its last."""
    subwords: bool = False
    """Whether word features include character n-grams and emoji, and are weighed by idf."""
    name_example: bool = False
    """Whether a row also learns from its domain's name."""
    any_language: bool = False
    """Whether words are found in every script, and what a language's texts share is ignored."""

    near_share: float = 0.5
    """Of familiarity, the share of the nearest example. The rest is the row's score."""
    familiarity_gain: float = 1.0
    """It puts familiarity on the scale that the priors of the cut were fitted on."""
    most_under_the_cut: float = 0.2
    """When the cut is raised for strays, it may refuse at most this share of the probes."""
    expect_strays: bool = False
    """Whether the cut and the confidence allow for real traffic where there are few examples."""

    hidden: Literal["whitening", "selu"] = "whitening"
    hidden_width: int = 512
    """Of a SELU layer. A whitening is as wide as the encoder."""
    hidden_rank: int = 128
    """How many directions a whitening shrinks."""
    shrinkage: float = 0.5
    shrinkage_examples: int = 200
    """With this many examples, the shrinkage is halfway between 1 and `shrinkage`."""
    middle_examples: int = 300
    """With this many examples, the middle layer has half the weight of the last."""
    word_weight: float = 0.75
    """The length of the word features, beside a hidden vector of length one."""
    cosine: bool = True
    """Eq. 1. Without it, a score is a plain dot product."""
    scale: float = 24.0
    size_correction: float = 10.0
    bonus: float = 3.5
    """The log-odds that an enabled domain gains, until lists in the examples say otherwise."""

    loss: Literal["softmax", "hinge", "sigmoid"] = "softmax"
    margin: float = 0.0
    """What the softmax takes off a new row's score for its own examples."""
    delta_pos: float = 0.5
    delta_neg: float = 0.3

    delta_der: float = 0.1
    lambda_dsl: float = 0.05
    lambda_norm: float = 0.004
    weighted_der: bool = True
    """Whether Eq. 3 weighs each old domain by its likeness to the new one."""

    negatives: Literal["threatened", "sampled", "all", "none"] = "threatened"
    exemplars: int = 128
    central_exemplars: bool = False
    """Eq. 5: those nearest to the domain's mean. Otherwise a random draw."""
    freeze: bool = True

    joint_rate: float = 0.004
    joint_epochs: int = 20
    joint_batch: int = 512
    add_rate: float = 0.008
    add_epochs: int = 30
    add_batch: int = 2048
    word_rate: float = 2.0
    """The learning rate of word weights, as a multiple of the others'."""
    seed: int = 0

    def for_languages(self, *, foreign: bool) -> "Recipe":
        """The default recipe has other settings where some examples are not in English."""
        return OTHER_LANGUAGES if foreign and self == DEFAULT else self

    def key(self, text: str) -> int:
        """The hash that identifies a text in the rows' keys, the memory and the sample."""
        return masked_key(text) if self.masks else text_key(text)


# `python -m benchmarks.accuracy DATA --split dev` measures these settings.
DEFAULT = Recipe(
    masks=True,
    read_emoji=True,
    read_styled=True,
    drop_courtesy=True,
    repair_spelling=True,
    middle_layer=True,
    subwords=True,
    name_example=True,
    expect_strays=True,
    shrinkage=0.35,
    shrinkage_examples=1000,
    size_correction=7.0,
    margin=0.03,
    word_rate=4.0,
)
# Chosen by `python -m benchmarks.languages DATA --split dev`. Encoders are weaker outside English,
# so words count for more, and the nearest example for less.
OTHER_LANGUAGES = replace(
    DEFAULT,
    any_language=True,
    word_weight=1.5,
    middle_examples=100,
    near_share=0.15,
    familiarity_gain=2.2,
    most_under_the_cut=0.125,
)
PAPER = Recipe(
    name="paper",
    hidden="selu",
    word_weight=0.0,
    size_correction=0.0,
    bonus=0.0,
    loss="hinge",
    lambda_dsl=5.0,
    lambda_norm=0.4,
    negatives="sampled",
    exemplars=20,
    central_exemplars=True,
    joint_rate=0.001,
    add_rate=0.01,
    add_epochs=10,
    add_batch=128,
)
SERVED = {recipe.name: recipe for recipe in (DEFAULT, PAPER)}
