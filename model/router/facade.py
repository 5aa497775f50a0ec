"""`Router`. Training needs torch, so the methods that train import it themselves."""

import json
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self, get_args

from hotroute.model.devices import DeviceChoice, PrecisionChoice, choose_runtime
from hotroute.model.domains import Availability
from hotroute.model.encoders.base import DEFAULT_ENCODER
from hotroute.model.errors import InputError
from hotroute.model.router import arguments, saving
from hotroute.model.router.answers import Answer
from hotroute.model.router.options import Options
from hotroute.model.router.state import State
from hotroute.model.routing import snapshot
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.routing.recipe import SERVED

Examples = Iterable[str | Mapping[str, Any]]
PathLike = str | os.PathLike[str]

_BATCH = 256


class Router:
    """Routes utterances to domains, in this process.

    Threads may share one. Each call sees it before or after a change, never during one, and a
    change that raises has changed nothing.
    """

    def __init__(
        self,
        *,
        encoder: PathLike = DEFAULT_ENCODER,
        recipe: str = "default",
        device: DeviceChoice = "auto",
        precision: PrecisionChoice = "auto",
        refusal_rate: float = REFUSAL_RATE,
        auto_rebuild: bool = True,
    ) -> None:
        self._options = Options(
            os.fspath(encoder), recipe, precision, refusal_rate, bool(auto_rebuild)
        )
        arguments.one_of(device, get_args(DeviceChoice), "device")
        self._runtime = replace(choose_runtime(device, precision), capture=False)
        self._state: State | None = None
        self._changing = threading.Lock()

    @property
    def domains(self) -> list[str]:
        """The names, in the order in which they came."""
        state = self._state
        return list(state.definitions) if state else []

    def definitions(self) -> list[dict[str, Any]]:
        """Every domain as it was given, in the form that `fit` and the service take."""
        state = self._state
        return [json.loads(each.body) for each in state.definitions.values()] if state else []

    def fit(self, domains: Mapping[str, Examples] | Iterable[Mapping[str, Any]]) -> Self:
        """Learn these domains together, in place of any that it had.

        Give examples by name, or a list of `{"name", "examples", "description", "availability"}`.
        """
        if not (given := arguments.definitions(domains)):
            raise InputError("There are no domains to fit. Give at least one.")
        with self._changing:
            self._state = self._fitted(self._state, given)
        return self

    def add(
        self,
        name: str,
        examples: Examples = (),
        *,
        description: str | None = None,
        availability: Availability = "open",
        replace: bool = False,
        overlaps: Iterable[str] = (),
        force: bool = False,
    ) -> None:
        """Learn one more domain, and leave the others as they are.

        Raises `RegressionError` if it would take many of their examples. `overlaps` names the
        domains that it may take from, and `force` lets it take from any.
        """
        body = {"description": description, "availability": availability}
        given = arguments.definition({"name": name, "examples": examples} | body)
        allowed = arguments.names(overlaps, "overlaps")
        from hotroute.model.router import changes

        with self._changing:
            if (old := self._state) is None:
                self._state = self._fitted(None, [given])
                return
            if given.domain.name in old.definitions and not replace:
                raise InputError(
                    f"There is a domain named {given.domain.name!r} already. Choose another name, "
                    "or pass replace=True."
                )
            new = changes.added(old, given, allowed, force, self._runtime)
            if self._options.auto_rebuild and len(new.definitions) >= 2 * new.served.base.domains:
                new = self._fitted(new, list(new.definitions.values()))
            self._state = new

    def remove(self, name: str) -> None:
        """Forget a domain, and leave the others as they are."""
        name = arguments.name(name, "A domain's name")
        from hotroute.model.router import changes

        with self._changing:
            if (old := self._state) is None or name not in old.definitions:
                raise InputError(f"There is no domain named {name!r}. `domains` lists them.")
            self._state = changes.removed(old, name) if len(old.definitions) > 1 else None

    def classify(
        self,
        utterance: str,
        enabled_domains: Iterable[str] = (),
        *,
        restrict: bool = False,
        top_k: int = 3,
    ) -> Answer:
        """Enabled domains are preferred; with `restrict`, no others are answered."""
        return self.classify_batch([utterance], enabled_domains, restrict=restrict, top_k=top_k)[0]

    def classify_batch(
        self,
        utterances: Iterable[str],
        enabled_domains: Iterable[str] = (),
        *,
        restrict: bool = False,
        top_k: int = 3,
    ) -> list[Answer]:
        """`classify` for any number of utterances, and faster than one by one."""
        queries = arguments.queries(utterances, enabled_domains, restrict, top_k)
        if (state := self._state) is None:
            unknown = (sorted(set(query.enabled_domains)) for query in queries)
            return [
                Answer.of("", snapshot.Answer(None, 0.0, "out_of_scope", (), u)) for u in unknown
            ]
        batches = (queries[start : start + _BATCH] for start in range(0, len(queries), _BATCH))
        return [a for batch in batches for a in state.answer(batch, self._options.refusal_rate)]

    def save(self, path: PathLike) -> None:
        """Write one file, whole or not at all. It holds the examples as text."""
        state, options = self._state, self._options
        if state:  # A folder's name is absolute there.
            options = replace(options, encoder=state.encoder.spec.name)
        saving.save(Path(path), options, state)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        encoder: PathLike | None = None,
        device: DeviceChoice = "auto",
        precision: PrecisionChoice | None = None,
        refusal_rate: float | None = None,
    ) -> Self:
        """What is None stays as it was saved. `encoder` says where the same encoder is now."""
        saved = saving.Saved(Path(path))
        given = {"encoder": encoder, "precision": precision, "refusal_rate": refusal_rate}
        options = asdict(saved.options)
        options |= {name: value for name, value in given.items() if value is not None}
        router = cls(device=device, **options)
        router._state = saved.state(router._options.encoder, router._runtime)
        return router

    def __repr__(self) -> str:
        return f"<Router of {len(self.domains):,} domains, on {self._options.encoder}>"

    def _fitted(self, old: State | None, given: Sequence[arguments.Definition]) -> State:
        from hotroute.model.router import changes

        recipe = SERVED[self._options.recipe]
        return changes.fitted(old, given, self._options.encoder, recipe, self._runtime)
