import random
from dataclasses import replace
from types import MappingProxyType

import pytest

from hotroute.model.state.content import Content
from hotroute.service.errors import Gone, NewerFormat, NotFound, StoreCorrupt, StoreMismatch
from hotroute.service.history import log
from hotroute.service.history.log import History, prepare_commit
from hotroute.service.store import blob_hash, open_store
from hotroute.service.store.base import LogEntry, Transaction
from tests.stores import commit, edited, write


def keep_newest(store, count):
    return History(store).cut(count, before=0, spare=store.head().version)


def random_content(rng, old, hashes):
    domains = [item for item in old.domains.items() if rng.random() > 0.2]
    domains += [(rng.choice(["a", "b/c", "日本", '"', "é"]), {"row": rng.choice(hashes)})]
    if rng.random() < 0.3:
        rng.shuffle(domains)
    notes = {name: rng.choice([None, 0.5, [], {"put": {}}]) for name, _ in domains}
    base = {"hidden": rng.choice(hashes)} if rng.random() < 0.1 else old.base
    return Content(base, dict(domains), notes, {"salt": rng.random()})


def test_every_version_reads_back_as_written_from_any_start(store, monkeypatch):
    monkeypatch.setattr(log, "CHECKPOINT_EVERY", 7)
    monkeypatch.setattr(log, "PAGE", 3)
    rng = random.Random(0)
    hashes = store.put_blobs([b"1", b"2", b"3"])
    history, contents, manifests = History(store), [Content()], []
    for _ in range(40):
        contents.append(random_content(rng, contents[-1], hashes))
        manifests.append(commit(store, contents[-1]))
    for content, manifest in zip(contents[1:], manifests, strict=True):
        assert history.at(manifest.version) == manifest
        assert manifest.content == content
        assert list(history.at(manifest.version).content.domains) == list(content.domains)
        assert history.latest(manifest) == manifests[-1]
    assert [line["version"] for line in history.versions(5)] == [40, 39, 38, 37, 36]


def test_an_add_among_ten_thousand_domains_writes_and_reloads_only_itself(store):
    (row,) = store.put_blobs([b"row"])
    domains = {f"domain {number}": {"row": row} for number in range(10_000)}
    known = commit(store, Content(domains=domains, notes={name: [1] for name in domains}))
    write(store, weather="rain")
    (entry,) = store.entries(2, 2)
    assert len(entry.record) < 500
    assert not entry.checkpoint
    latest = History(store).latest(known)
    assert all(latest.content.domains[name] is known.content.domains[name] for name in domains)
    assert History(store).latest(latest) is latest


def test_content_that_differs_only_in_python_types_makes_no_version(store):
    known = write(store, weather="rain")
    known = commit(store, replace(known.content, notes={"weather": [1, 2]}))
    domains = {"weather": MappingProxyType(known.content.domains["weather"])}
    assert prepare_commit(known, Content(domains=domains, notes={"weather": (1, 2)}), {}) is None


def test_a_follower_behind_a_cut_jumps_to_the_checkpoint(store):
    known = write(store, weather="rain")
    newest = [write(store, taxi=str(number)) for number in range(5)][-1]
    assert keep_newest(store, 2) == 4
    history = History(store)
    latest = history.latest(known)
    assert latest == newest
    assert latest.content.domains["weather"] is known.content.domains["weather"]
    with pytest.raises(Gone):
        history.at(4)
    for version in (0, 7, 10**30):
        with pytest.raises(NotFound):
            history.at(version)


def test_a_damaged_record_is_never_applied_and_a_later_checkpoint_gets_past_it(store, monkeypatch):
    known = write(store, weather="rain")
    second = write(store, taxi="ride")
    entries = store.entries

    def rotten(first, last):
        return [replace(e, record=e.record.replace("taxi", "tax1")) for e in entries(first, last)]

    monkeypatch.setattr(store, "entries", rotten)
    with pytest.raises(StoreCorrupt, match="version 2"):
        History(store).latest(known)
    assert [line["version"] for line in History(store).versions()] == [1]

    content, blobs = edited(second.content, {"alarm": "wake"})
    draft = prepare_commit(second, content, {}, checkpoint=True)
    store.put_blobs([*blobs, *draft.blobs])
    store.apply(Transaction(entries=[draft.entry]))
    assert History(store).latest(known).content == content


def test_a_damaged_checkpoint_is_passed_over_for_an_older_one(store):
    known = write(store, weather="rain")
    newest = commit(store, *edited(known.content, {"taxi": "ride"}), checkpoint=True)
    store._write_blobs({store.checkpoints()[2]: b"rotten"}, False)
    assert History(store).latest() == newest


@pytest.mark.parametrize(("versions", "kept"), [(0, 9), (1, 9), (2, 9), (3, 9), (6, 1)])
def test_another_stores_history_is_never_mixed_with_what_is_loaded(store, tmp_path, versions, kept):
    with open_store(None, tmp_path / "before the flush") as lost:
        write(lost, weather="rain")
        known = write(lost, taxi="ride")
    for number in range(versions):
        write(store, weather=str(number))
    keep_newest(store, kept)
    for call in (History(store).latest, History(store).has_lost):
        with pytest.raises(StoreMismatch):
            call(known)


@pytest.mark.parametrize("kept", [9, 1])
def test_a_reader_of_a_lost_version_takes_the_log_as_it_now_is(store, kept):
    first = write(store, weather="rain")
    lost = prepare_commit(first, edited(first.content, {"taxi": "ride"})[0], {})
    known, newest, history = log.replay(first, [lost.entry]), first, History(store)
    for number in range(3):  # The log is behind it, then has its number, then has passed it.
        assert history.latest(known) == newest
        assert history.has_lost(known) == (store.head().first <= known.version)
        assert not history.has_lost(first)
        newest = write(store, alarm=str(number))
        keep_newest(store, kept)


def test_a_record_of_a_newer_format_is_refused(store):
    known = write(store, weather="rain")
    record = '{"format": 99}'
    store.apply(Transaction(entries=[LogEntry(2, blob_hash(record.encode()), record)]))
    with pytest.raises(NewerFormat):
        History(store).latest(known)
