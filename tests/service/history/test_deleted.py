"""Deleted domains are found in the versions that are retained."""

import random

from hotroute.model.state.content import Content
from hotroute.service.history import log
from hotroute.service.history.deleted import deleted_domains
from hotroute.service.history.log import History, prepare_commit
from hotroute.service.store.base import Transaction


def commit(store, notes):
    """Each domain is only its note."""
    parent = History(store).latest()
    pending = prepare_commit(parent, Content({}, {name: {} for name in notes}, notes), {})
    store.put_blobs(pending.blobs)
    assert store.apply(Transaction(if_digest=parent.digest, entries=[pending.entry]))


def found(store, *names):
    deleted = deleted_domains(store, names, store.head().version)
    return [(name, note) for name, (_, note) in deleted.items()]


def test_each_domain_is_as_it_was_before_its_last_delete_in_the_order_of_deletes(store):
    chance, live, gone = random.Random(0), {}, {}
    for version in range(120):
        name = chance.choice("abcdefgh")
        if name in live and chance.random() < 0.6:
            gone[name] = live.pop(name)
        else:
            live[name] = version
            gone.pop(name, None)
        commit(store, dict(live))
        for place, name in enumerate(gone if version % 10 == 9 else ()):
            assert found(store, name, "never") == list(gone.items())[place:]


def test_a_domain_is_found_only_while_a_version_that_held_it_is_retained(store):
    for notes in ({"a": 1}, {"a": 2}, {"b": 3}, {"b": 4}):
        commit(store, notes)
    History(store).cut(keep=3, before=0, spare=9)
    assert found(store, "a") == [("a", 2)]
    History(store).cut(keep=2, before=0, spare=9)
    assert found(store, "a") == []


def test_looking_for_a_new_name_parses_only_the_records_that_delete(store, monkeypatch):
    for notes in ({"a": 0, "b": 0}, *({"b": number} for number in range(30))):
        commit(store, notes)
    parsed, read = [], log.read_record
    monkeypatch.setattr(log, "read_record", lambda e: parsed.append(e.version) or read(e))
    assert (found(store, "new"), parsed) == ([], [2])
