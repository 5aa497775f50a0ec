"""Where the gateway's router is: in a file of the user's, or in a service. Every call blocks."""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import platformdirs
from filelock import FileLock

from hotroute.service.client import Client, Refused

if TYPE_CHECKING:
    from hotroute.model.library.router import Router

_log = logging.getLogger("hotroute.mcp")


class ToolFinder(Protocol):
    def update(self, domains: list[dict[str, Any]]) -> None:
        """Adds or updates these. None is deleted, so a tool that returns keeps what it learnt."""

    def best(self, query: str, among: list[str], top_k: int) -> tuple[list[str], str]:
        """The names of the best tools, and the answer's status."""

    def learn(self, item: dict[str, Any]) -> None:
        """Learns one item of feedback, masked."""


class FileFinder:
    """Several gateways may share the file. Each change is made to its newest content."""

    def __init__(self, config: Path) -> None:
        name = hashlib.sha256(os.fsencode(config.resolve())).hexdigest()[:16]
        self.path = platformdirs.user_data_path("hotroute") / "mcp" / name / "router.zip"
        self._router: Router | None = None
        self._loaded: object = None

    def update(self, domains: list[dict[str, Any]]) -> None:
        with self._newest() as router:
            had = {each["name"]: each for each in router.definitions()}
            if changed := [each for each in domains if _differs(each, had.get(each["name"], {}))]:
                router.update(changed, force=True)
                self._save(router)

    def best(self, query: str, among: list[str], top_k: int) -> tuple[list[str], str]:
        assert self._router, "update comes first"
        answer = self._router.classify(query, among, restrict=True, top_k=top_k)
        return [each.domain for each in answer.candidates], answer.status

    def learn(self, item: dict[str, Any]) -> None:
        with self._newest() as router:
            router.feedback_batch([item], learn=True)
            self._save(router)

    @contextmanager
    def _newest(self) -> Iterator["Router"]:
        from hotroute.model.library.router import Router  # After the host has had its answer.

        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            if self._router is None or self._stamp() != self._loaded:
                self._router = Router.load(self.path) if self.path.exists() else Router()
                self._loaded = self._stamp()
            yield self._router

    def _save(self, router: "Router") -> None:
        router.save(self.path)
        self._loaded = self._stamp()

    def _stamp(self) -> object:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_ino, status.st_mtime_ns, status.st_size)


def _differs(given: dict[str, Any], stored: dict[str, Any]) -> bool:
    return any(given.get(key) != stored.get(key) for key in ("description", "metadata"))


class ServiceFinder:
    def __init__(self, client: Client) -> None:
        self._client = client

    def update(self, domains: list[dict[str, Any]]) -> None:
        try:
            self._client.add_domains(domains, merge="update", force=True)
        except Refused as error:
            if error.status != 403:
                raise
            _log.warning("This key may not add tools. Only those already imported are found.")

    def best(self, query: str, among: list[str], top_k: int) -> tuple[list[str], str]:
        answer = self._client.classify(query, among, restrict=True, top_k=top_k, llm=False)
        return [each.domain for each in answer.candidates], answer.status

    def learn(self, item: dict[str, Any]) -> None:
        self._client.feedback_batch([item], learn=True)
