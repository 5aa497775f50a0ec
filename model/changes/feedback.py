"""What it means to be told the right answer to an utterance."""

from functools import partial

from hotroute.model.changes.kinds import Patch
from hotroute.model.errors import InputError
from hotroute.model.fields import excerpt
from hotroute.model.schema import OUT_OF_SCOPE, Example, Feedback
from hotroute.model.state import State


def right_answer(state: State, told: Feedback) -> str | None:
    """None where the utterance should be refused."""
    if told.domain is None:
        return None
    if told.domain not in state.domains:
        message = f"There is no domain named {excerpt(told.domain)}. Send null for out of scope."
        raise InputError(message, code="unknown_domain", field="domain")
    return None if state.domains[told.domain].availability == "never" else told.domain


def correction(state: State, told: Feedback) -> Patch:
    example = Example.model_construct(utterance=told.utterance, source="feedback")
    if told.enabled_domains:
        example = example.replaced(enabled_domains=told.enabled_domains)
    patch = partial(Patch.model_construct, add_examples=[example], only_new=True)
    if told.domain is not None:
        return patch(name=told.domain)
    if OUT_OF_SCOPE in state.domains and state.domains[OUT_OF_SCOPE].availability != "never":
        raise InputError(
            f"What to refuse is learnt in a domain named {OUT_OF_SCOPE!r}, but that one is "
            'answered. Set its availability to "never", or rename it.',
            code="conflict",
        )
    return patch(name=OUT_OF_SCOPE, availability="never", create=True)
