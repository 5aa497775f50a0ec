"""Judges feedback, and works out which examples it adds and removes. Nothing is trained here."""

from collections import defaultdict
from collections.abc import Sequence

from hotroute.model.deferring.auditor import Auditor
from hotroute.model.deferring.tickets import Ticket
from hotroute.model.errors import InputError
from hotroute.model.routing.decision import Result
from hotroute.model.schema.answer import Verdict
from hotroute.model.schema.domain import OUT_OF_SCOPE, Example
from hotroute.model.schema.fields import excerpt
from hotroute.model.schema.query import Feedback, Query
from hotroute.model.state.amendments import Amendments
from hotroute.model.state.state import State
from hotroute.model.text.keys import masked_key, text_key
from hotroute.model.text.masking import has_values

FOLLOW_UP_WARNING = (
    "This was counted, but not learnt: it follows up on its context, and as an example it would "
    "draw other domains' follow-ups. If it is a whole request, send it again without the context."
)

_Copies = dict[tuple[str, int], Example | None]
"""By a domain and a `text_key`: the example, where it is known to be a learnt one."""


def right_answer(state: State, told: Feedback, field: str = "domain") -> str | None:
    """None where the utterance should be refused."""
    if told.domain is None:
        return None
    if told.domain not in state.domains:
        message = f"There is no domain named {excerpt(told.domain)}. Send null for out of scope."
        raise InputError(message, code="unknown_domain", field=field)
    return None if state.domains[told.domain].availability == "never" else told.domain


def unanswered(items: Sequence[Feedback]) -> list[Query]:
    """The queries that the live model must answer before `verdicts`."""
    return [told.query() for told in items if _needs_answer(told)]


def verdicts(state: State, items: Sequence[Feedback], results: Sequence[Result]) -> list[Verdict]:
    """`results` are those of the `unanswered` queries."""
    answers, found = iter(results), []
    for i, told in enumerate(items):
        right = right_answer(state, told, f"items[{i}].domain" if len(items) > 1 else "domain")
        for each in told.for_each_domain() if len(told.domains) > 1 else ():
            field = f"items[{i}].domains" if len(items) > 1 else "domains"
            if right_answer(state, each, field) is None:
                message = "A domain that is never answered cannot be one of several right ones."
                raise InputError(message, field=field)
        predicted, is_follow_up = told.predicted, False
        if _needs_answer(told):
            live = next(answers)
            predicted = predicted if "predicted" in told.model_fields_set else live.answer.domain
            is_follow_up = right is not None and _stays(told) and live.is_fragment
        found.append(Verdict(predicted, predicted in (right, *told.domains[1:]), is_follow_up))
    return found


def _needs_answer(told: Feedback) -> bool:
    return "predicted" not in told.model_fields_set or _stays(told)


def _stays(told: Feedback) -> bool:
    """Whether a person says that its context's domain is the right one."""
    return bool(told.context and told.context.domain == told.domain and told.ticket is None)


def returned(
    state: State, items: Sequence[Feedback], auditor: Auditor | None
) -> list[tuple[Ticket, str, str | None]]:
    """The arguments of `Auditor.take_back` for each item with a ticket. Raises for a bad one."""
    found = []
    for i, told in enumerate(items):
        place = f"items[{i}]." if len(items) > 1 else ""
        if told.ticket is None:
            continue
        if auditor is None:
            message = "This router defers nothing, so it takes no ticket. Set its max_error."
            raise InputError(message, code="invalid_ticket", field=f"{place}ticket")
        ticket = auditor.read(told.ticket, told.utterance, f"{place}ticket")
        found.append((ticket, told.utterance, right_answer(state, told, f"{place}domain")))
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
    copies, changes = _copies(state, items), defaultdict[str, Amendments](Amendments)
    for told in items:
        key, name = text_key(told.utterance), learner(state, told)
        own = copies[masked_key(told.utterance)]
        for other, copy in _overruled(state, told, own):
            earlier = own.pop((other, copy))
            changes[other] = changes[other].then(Amendments({copy: None}))
            if other == name and earlier:  # Its list, intent and slots go on in the masked form.
                changes[name] = changes[name].then(Amendments({key: earlier.masked()}))
        own[name, key] = told.example()
        changes[name] = changes[name].then(Amendments({key: told.example()}))
    return dict(changes)


def is_known(state: State, items: Sequence[Feedback], results: Sequence[Result]) -> bool:
    """Whether each is an example of its domain alone, and gets its answer already."""
    holders, copies = state.holders({state.key(t.utterance) for t in items}), _copies(state, items)
    for told, result in zip(items, results, strict=True):
        held, right = holders[state.key(told.utterance)], right_answer(state, told)
        example = result.taught or told.replaced(intent=None, slots=None)
        if (
            learner(state, told) not in held
            or _overruled(state, told, copies[masked_key(told.utterance)])
            or (result.answer.domain != right if right else result.refused_by is None)
            or told.intent not in (None, example.intent)
            or told.slots not in (None, example.slots)
        ):
            return False
    return True


def overrules_llm(state: State, items: Sequence[Feedback]) -> bool:
    """Whether a language model has labelled one of them. The person's label takes its place."""
    holders = state.holders({state.key(told.utterance) for told in items})
    return any(key in state.domains[n].llm_keys for key, names in holders.items() for n in names)


def _copies(state: State, items: Sequence[Feedback]) -> dict[int, _Copies]:
    """By `masked_key`, the stored examples that have it."""
    texts = {told.utterance for told in items}
    copies: dict[int, _Copies] = {masked_key(text): {} for text in texts}
    with_values = set(filter(has_values, texts))
    for key, names in state.holders(set(map(text_key, texts - with_values))).items():
        copies[key] |= {(name, key): None for name in names}
    if not (with_values and state.model):
        return copies
    names = set[str]().union(*state.holders(set(map(state.key, with_values))).values())
    if not state.model.recipe.masks:  # Its keys hash unmasked texts, so they miss some copies.
        names.update(name for name, memory in state.model.memory.domains.items() if memory.pins)
    for name in names:
        for example in state.domains[name].read(types=False).expanded():
            if (own := copies.get(masked_key(example.utterance))) is not None:
                own[name, text_key(example.utterance)] = example if example.is_learnt() else None
    return copies


def _overruled(state: State, told: Feedback, copies: _Copies) -> list[tuple[str, int]]:
    """The stored copies that this feedback removes. A written example needs the very same text."""
    name, text = learner(state, told), told.utterance
    key, form = text_key(text), masked_key(text)

    def gives_way(holder: str, copy: int) -> bool:
        learnt = copies[holder, copy]
        if holder == name:
            return bool(learnt) and copy != key == form
        if holder in told.domains:
            return False
        alike = learnt and (form in (key, copy) or state.key(learnt.utterance) == state.key(text))
        return bool(copy == key or alike) and could_answer(holder)

    def could_answer(holder: str) -> bool:
        refuses = holder not in state.domains or state.domains[holder].availability == "never"
        return refuses or bool(state.model and state.model.served.reaches(told, holder))

    return sorted(place for place in copies if gives_way(*place))
