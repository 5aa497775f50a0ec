"""Creating, changing and erasing routers in the store."""

import secrets
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from hotroute.service.errors import Conflict, NotFound, RouterNotFound
from hotroute.service.routers.record import (
    PLAIN_DEFAULT,
    KeyRole,
    RouterRecord,
    RouterSettings,
    StoredKey,
    check_name,
    new_key,
)
from hotroute.service.store import Store
from hotroute.service.store.catalog import DEFAULT, HIDDEN

MOST_KEYS = 100
CLEAN_AFTER_SECONDS = 660
"""From a router's use to its clean-up, which spares what is under ten minutes old."""


class Directory:
    def __init__(self, store: Store) -> None:
        self._store, self.catalog = store, store.catalog

    def names(self) -> list[str]:
        return sorted({DEFAULT, *self.catalog.names()})

    def find(self, names: Sequence[str]) -> list[RouterRecord | None]:
        return list(map(_read, names, self.catalog.get(names)))

    def get(self, name: str) -> RouterRecord:
        if (record := self.find([name])[0]) is None or name.startswith(HIDDEN):
            raise RouterNotFound
        return record

    def store_of(self, record: RouterRecord) -> Store:
        """Close it after use. That leaves the service's store open."""
        return self._store.of_router(record.name, record.id)

    def put(self, name: str, settings: RouterSettings) -> RouterRecord:
        """Create the router if need be, and change its settings."""
        self._store.require_durable()
        self.create(name, settings.over({}))
        return self.change(name, lambda old: old.but(settings=settings.over(old.settings)))

    def change(self, name: str, edit: Callable[[RouterRecord], RouterRecord]) -> RouterRecord:
        while True:
            (text,) = self.catalog.get([name])
            if (old := _read(name, text)) is None or name.startswith(HIDDEN):
                raise RouterNotFound
            if (new := edit(old)) == old or self.catalog.swap(name, text, new.model_dump_json()):
                return new

    def add_key(self, name: str, role: KeyRole) -> tuple[str, StoredKey]:
        self._store.require_durable()
        key, stored = new_key(name, role)

        def added(old: RouterRecord) -> RouterRecord:
            if len(old.keys) >= MOST_KEYS:
                message = f"The router has {MOST_KEYS} keys, which is the limit. Revoke one first."
                raise Conflict(message, code="too_many_keys")
            return old if stored in old.keys else old.but(keys=[*old.keys, stored])

        self.change(name, added)
        return key, stored

    def revoke(self, name: str, key_id: str) -> StoredKey:
        found = next((each for each in self.get(name).keys if each.id == key_id), None)
        if found is None:
            raise NotFound("The router has no key with this id. It may have been revoked.")
        self.change(name, lambda old: old.but(keys=[k for k in old.keys if k.id != key_id]))
        return found

    def note_copy(self, source: RouterRecord, to: str) -> None:
        self.change(to, lambda old: old.but(copied_from=sorted({*old.copied_from, source.id})))

    def copies_of(self, source: RouterRecord) -> list[str]:
        found = filter(None, self.find(self.names()))
        return [record.name for record in found if source.id in record.copied_from]

    def erasable(self, name: str) -> RouterRecord:
        if name == DEFAULT:
            raise Conflict("The router default cannot be erased. Delete its domains instead.")
        return self.get(name)

    def begin_erasing(self, name: str) -> RouterRecord:
        """The router is gone at once, and its name is free. A worker then deletes its data."""
        record = self.erasable(name)
        note = record.but(settings={}, keys=[], copied_from=[]).model_dump_json()
        self.catalog.swap(HIDDEN + record.id, "", note, also=["work"])
        self._withdraw(record)
        return record

    def is_erasing(self, router_id: str) -> bool:
        return self.catalog.get([HIDDEN + router_id]) != [""]

    def finish_erasing(self, router_id: str) -> None:
        hidden_name = HIDDEN + router_id
        for note in filter(None, self.catalog.get([hidden_name])):
            record = RouterRecord.read(note)
            self._withdraw(record)
            with self.store_of(record) as store:
                store.erase()
            self.catalog.swap(hidden_name, note, "")

    def create(self, name: str, settings: dict[str, Any]) -> None:
        """A router that exists is left as it is."""
        if self.find([check_name(name)]) != [None]:
            return
        fields = {"id": secrets.token_hex(8), "created_at": datetime.now(UTC)}
        record = PLAIN_DEFAULT.but(name=name, settings=settings, **fields)
        with self.store_of(record) as store:
            store.create()
            self.catalog.swap(name, "", record.model_dump_json())
            if not any(found and found.id == record.id for found in self.find([name])):
                store.erase()  # Another request made it first.

    def _withdraw(self, record: RouterRecord) -> None:
        while text := self.catalog.get([record.name])[0]:
            if RouterRecord.read(text).id != record.id:
                break
            self.catalog.swap(record.name, text, "")
        with self.store_of(record) as store:
            store.seal()


def _read(name: str, text: str) -> RouterRecord | None:
    return RouterRecord.read(text) if text else PLAIN_DEFAULT if name == DEFAULT else None
