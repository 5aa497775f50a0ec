"""Examples of a person for which the language model gave another answer."""

from collections.abc import Mapping
from functools import cache

from hotroute.model.review.result import Item
from hotroute.model.schema.domain import Example
from hotroute.model.state.state import State


def disputed_items(state: State, answers: Mapping[int, str | None]) -> list[Item]:
    """`answers` gives the language model's answer by `State.key`. The text is the example's own.

    A dispute is over once the example or the model's domain is gone, or once the two agree.
    """

    @cache
    def examples(name: str) -> dict[int, Example]:
        own = state.domains[name].read(types=False).training_examples()
        return {state.key(each.utterance): each for each in own if not each.is_from_llm()}

    items, labellers = [], state.labellers(answers.keys())
    for key, said in answers.items():
        names = sorted(name for name in labellers[key] if key in examples(name))
        labels = [None if state.domains[name].availability == "never" else name for name in names]
        if names and said not in labels and (said is None or said in state.domains):
            example = examples(names[0])[key]
            request = list(example.enabled_domains), example.restrict
            items.append(
                Item(example.utterance, 1, "disputed", labels[0], 1.0, [], [], *request, said)
            )
    return items
