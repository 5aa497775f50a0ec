"""When the examples may choose the encoder, and what a report says of their language."""

from collections.abc import Sequence

from hotroute.model.changes.kinds import Policy, Rebuild
from hotroute.model.encoders.base import (
    AUTO,
    DEFAULT_ENCODER,
    MULTILINGUAL_ENCODER,
    EncoderSpec,
    is_named,
)
from hotroute.model.encoders.choice import Languages, encoder_for, foreign_domains
from hotroute.model.schema.domain import Domain
from hotroute.model.schema.fields import excerpt
from hotroute.model.state.state import State


def may_choose(state: State, policy: Policy | None) -> bool:
    """An encoder that was named, in the settings or for a rebuild, or tuned, is never changed."""
    tuned = state.model and state.model.encoder.spec.trained
    return not (policy is None or is_named(policy.encoder) or state.encoder_is_named or tuned)


def chosen_encoder(state: State, domains: Sequence[Domain]) -> EncoderSpec:
    name = encoder_for({domain.name: Languages.of(domain) for domain in domains})
    present = state.model.encoder.spec if state.model else None
    return EncoderSpec(name, present.revision if present and present.name == name else None)


def encoder_of_rebuild(live: State, change: Rebuild, domains: Sequence[Domain]) -> EncoderSpec:
    assert live.model
    if change.encoder == AUTO or (not change.encoder and may_choose(live, change.policy)):
        return chosen_encoder(live, domains)
    spec = EncoderSpec(change.encoder) if change.encoder else live.model.encoder.spec
    # A tuned encoder stays tuned unless the request says otherwise.
    return EncoderSpec(spec.name, spec.revision) if change.tune is False else spec


def rebuild_for_language(state: State, policy: Policy) -> Rebuild | None:
    due = policy.auto_rebuild and may_choose(state, policy) and state.unread_domains
    return Rebuild(policy=policy, automatic=True, for_language=True) if due else None


def language_warnings(old: State, new: State, policy: Policy) -> list[str]:
    """For a write that brings a language which the encoder does not read."""
    if not (new.model and (names := new.unread_domains)) or names == old.unread_domains:
        return []
    cause = f"{_not_in_english(names)}, and {new.model.encoder.spec.name} reads only English."
    if rebuild_for_language(new, policy):
        return [f"{cause} A rebuild with {MULTILINGUAL_ENCODER} follows."]
    return [f"{cause} Many requests will be refused until a rebuild with the encoder {AUTO}."]


def reason_for_encoder(old: State, new: State) -> list[str]:
    """Why a rebuild chose another encoder, if it did."""
    assert old.model and new.model
    name = new.model.encoder.spec.name
    if new.encoder_is_named or name == old.model.encoder.spec.name:
        return []
    names = foreign_domains({name: own.languages for name, own in new.domains.items()})
    if name == DEFAULT_ENCODER or not names:
        return [f"The examples are in English, so the encoder is now {name}."]
    return [f"{_not_in_english(names)}, so the encoder is now {name}."]


def _not_in_english(names: Sequence[str]) -> str:
    more = f" and of {len(names) - 1:,} more" if len(names) > 1 else ""
    return f"Examples of {excerpt(names[0])}{more} are not in English"
