"""What it means to be told the right answer to an utterance. It needs no training."""

from collections import defaultdict
from collections.abc import Sequence

from hotroute.model.amendments import Amendments
from hotroute.model.errors import InputError
from hotroute.model.fields import excerpt
from hotroute.model.routing.decision import Result
from hotroute.model.routing.inputs import text_key
from hotroute.model.schema import OUT_OF_SCOPE, Feedback, Query, Verdict
from hotroute.model.state import State


def right_answer(state: State, told: Feedback, field: str = "domain") -> str | None:
    """None where the utterance should be refused."""
    if told.domain is None:
        return None
    if told.domain not in state.domains:
        message = f"There is no domain named {excerpt(told.domain)}. Send null for out of scope."
        raise InputError(message, code="unknown_domain", field=field)
    return None if state.domains[told.domain].availability == "never" else told.domain


def unanswered(items: Sequence[Feedback]) -> list[Query]:
    """The queries of those that do not say what the user was answered."""
    return [told.query() for told in items if "predicted" not in told.model_fields_set]


def verdicts(state: State, items: Sequence[Feedback], results: Sequence[Result]) -> list[Verdict]:
    """`results` are those of the `unanswered` queries."""
    answers, found = (result.answer.domain for result in results), []
    for i, told in enumerate(items):
        right = right_answer(state, told, f"items[{i}].domain" if len(items) > 1 else "domain")
        predicted = told.predicted if "predicted" in told.model_fields_set else next(answers)
        found.append(Verdict(predicted, predicted == right))
    return found


def learner(state: State, told: Feedback) -> str:
    """The name of the domain that learns the utterance."""
    if told.domain is not None:
        return told.domain
    if OUT_OF_SCOPE in state.domains and state.domains[OUT_OF_SCOPE].availability != "never":
        raise InputError(
            f"What to refuse is learnt in a domain named {OUT_OF_SCOPE!r}, but that one is "
            'answered. Set its availability to "never", or rename it.',
            code="conflict",
        )
    return OUT_OF_SCOPE


def amendments(state: State, items: Sequence[Feedback]) -> dict[str, Amendments]:
    """Each utterance joins its domain, and leaves the others that could have answered it."""
    holders = state.holders({text_key(told.utterance) for told in items})
    changes = defaultdict[str, Amendments](Amendments)
    for told in items:
        key, name = text_key(told.utterance), learner(state, told)
        for other in _rivals(state, told, holders[key]):
            changes[other] = changes[other].then(Amendments({key: None}))
            holders[key].remove(other)
        holders[key].add(name)
        changes[name] = changes[name].then(Amendments({key: told.example()}))
    return dict(changes)


def is_known(state: State, items: Sequence[Feedback], results: Sequence[Result]) -> bool:
    """Whether each is an example of its domain alone, and gets its answer already."""
    holders = state.holders({text_key(told.utterance) for told in items})
    for told, result in zip(items, results, strict=True):
        held, right = holders[text_key(told.utterance)], right_answer(state, told)
        example = result.taught or told.replaced(intent=None, slots=None)
        if (
            learner(state, told) not in held
            or _rivals(state, told, held)
            or (result.answer.domain != right if right else result.refused_by is None)
            or told.intent not in (None, example.intent)
            or told.slots not in (None, example.slots)
        ):
            return False
    return True


def _rivals(state: State, told: Feedback, holders: set[str]) -> list[str]:
    def could_answer(name: str) -> bool:
        refuses = name not in state.domains or state.domains[name].availability == "never"
        return refuses or bool(state.model and state.model.served.reaches(told, name))

    return sorted(filter(could_answer, holders - {learner(state, told)}))
