"""Which encoder `auto` stands for: the English one, unless the examples need another."""

from collections.abc import Mapping
from operator import itemgetter
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

from hotroute.model.encoders.base import BILSTM, DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Encoder
from hotroute.model.schema.domain import Domain, utterance_of
from hotroute.model.text.languages import is_english, is_foreign

_MOST_JUDGED = 64  # Of one domain's examples.
# `python -m benchmarks.languages DATA --only detection` measures these.
_SHARE_OF_ALL, _SHARE_OF_ONE = 0.1, 0.3
_LEAST = 3
_COMMON_WORDS = 2000


class Languages(NamedTuple):
    """Of a domain's texts: how many were judged, and how many of those are not in English."""

    judged: int
    foreign: int

    @classmethod
    def of(cls, domain: Domain) -> Self:
        """What a `never` domain refuses may be in any language."""
        if domain.availability == "never":
            return cls(0, 0)
        examples = domain.examples[:: len(domain.examples) // _MOST_JUDGED + 1]
        texts = list(map(utterance_of, examples))
        texts += [domain.description] if domain.description and len(texts) < _LEAST else []
        return cls(len(texts), sum(map(is_foreign, texts)))


def foreign_domains(domains: Mapping[str, Languages]) -> list[str]:
    """Those that call for an encoder of many languages. A few stray examples do not."""
    judged, foreign = (sum(map(itemgetter(place), domains.values())) for place in (0, 1))
    widespread = foreign >= max(_SHARE_OF_ALL * judged, min(_LEAST, judged / 2))
    least, share = (1, 0) if widespread else (_LEAST, _SHARE_OF_ONE)
    enough = ((name, own) for name, own in domains.items() if own.foreign >= least)
    return [name for name, own in enough if own.foreign >= share * own.judged]


def encoder_for(domains: Mapping[str, Languages]) -> str:
    return MULTILINGUAL_ENCODER if foreign_domains(domains) else DEFAULT_ENCODER


_ONLY_ENGLISH = WeakKeyDictionary[Encoder, bool]()


def reads_only_english(encoder: Encoder) -> bool:
    """Judged by its commonest words. The BiLSTM learns whatever language its examples have."""
    if encoder not in _ONLY_ENGLISH:
        words = list(encoder.tokenizer.whole_words)[:_COMMON_WORDS]
        _ONLY_ENGLISH[encoder] = encoder.spec.name != BILSTM and is_english(words)
    return _ONLY_ENGLISH[encoder]
