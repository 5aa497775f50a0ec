"""A serving process, from its socket to its shutdown."""

import asyncio
import gc
import json
import os
import shlex
import signal
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext

import uvicorn

from hotroute.model.runtime.devices import choose_runtime, configure_process
from hotroute.model.schema.domain import Domain
from hotroute.service.errors import ServiceError
from hotroute.service.http.access import Access, check_keys
from hotroute.service.http.app import create_app
from hotroute.service.http.connection import IDLE_SECONDS, Connections
from hotroute.service.llm.options import check_llm_settings
from hotroute.service.logs import configure_logging
from hotroute.service.replica.replica import Replica
from hotroute.service.replica.tenants import Tenants
from hotroute.service.settings import Settings
from hotroute.service.startup import Startup
from hotroute.service.store import open_store
from hotroute.service.supervisor import Supervisor
from hotroute.service.tracing import configure_tracing

_DRAIN_SECONDS = 20
# A request takes the interpreter's lock dozens of times, and each time may wait this long for a
# thread that is busy with a large one. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0002
_BACKLOG = 4096
_WORKER = (sys.executable, "-P", "-m", "hotroute.service.cli", "worker", "--supervised")
_TRY = {"utterance": "do I need a coat in Oslo", "enabled_domains": ["music", "weather"]}


def serve(settings: Settings, seed: Sequence[Domain], say: Callable[[str], None]) -> None:
    """Serve until SIGTERM or SIGINT. `seed` fills a store that has no version yet."""
    configure_logging(settings.log_level)
    configure_tracing()
    sys.setswitchinterval(_SWITCH_SECONDS)
    check_keys(settings)
    check_llm_settings(settings)
    runtime = choose_runtime(settings.device, settings.precision, settings.threads)
    configure_process(runtime)
    location = settings.store_location()
    environment = settings.worker_environment()
    worker = nullcontext() if settings.no_worker else Supervisor(_WORKER, environment)
    with _listen(settings) as listener, open_store(*location) as store, worker:
        tenants = Tenants(Replica(settings, runtime, store.kind), store)
        access = Access(settings, tenants.record)
        startup = Startup(tenants, say, seed)
        connections = Connections(settings)
        config = uvicorn.Config(
            create_app(tenants, access),
            http=connections.protocol(),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            backlog=_BACKLOG,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        server = _HttpServer(config, connections, startup)
        # Uvicorn raises its signal again once it has drained. The worker is yet to be stopped.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, server.handle_exit)
        server.run([listener])
    if server.failure:
        raise server.failure


class _HttpServer(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, connections: Connections, startup: Startup) -> None:
        super().__init__(config)
        self._connections = connections
        self.failure: Exception | None = None
        self._startup, self._tenants, self._say = startup, startup.tenants, startup.say

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        assert sockets
        async with self._tenants.running():
            threading.Thread(target=self._get_ready, args=(_url(sockets[0]),), daemon=True).start()
            sweeping = asyncio.create_task(self._connections.sweep())
            await super().serve(sockets)
            sweeping.cancel()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._startup.stop.set()
        self._tenants.drain()
        await asyncio.sleep(0)
        await super().shutdown(sockets)

    def _get_ready(self, url: str) -> None:
        try:
            if self._startup.run():
                self._announce(url)
        except Exception as error:
            self.failure, self.should_exit = error, True
        gc.collect()
        gc.freeze()  # Or a full collection would walk every imported module, mid-request.

    def _announce(self, url: str) -> None:
        tenant = self._tenants.default
        self._say(
            "Serving {count:,} domains at {url} (device {device}, {precision}; store {store}; "
            "encoder {encoder}; recipe {recipe})".format(
                count=len(tenant.live().state.domains), url=url, **tenant.info()
            )
        )
        if tenant.deferral or tenant.replica.language_model:
            self._say(
                "Deferring to a language model keeps users' messages, masked, as examples, even "
                "with the traffic log off. DELETE /llm/examples forgets them."
            )
        if tenant.settings.demo:
            name = "HOTROUTE_API_KEY" if tenant.settings.api_key else "HOTROUTE_ADMIN_KEY"
            key = f' -H "Authorization: Bearer ${name}"' if os.environ.get(name) else ""
            body = f"-H 'Content-Type: application/json' -d {shlex.quote(json.dumps(_TRY))}"
            self._say(f"Open {url} in a browser, or try:")
            self._say(f"  curl -s {url}/classify{key} {body}")


def _listen(settings: Settings) -> socket.socket:
    """Call this before anything slow, so that a port in use is reported at once."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise ServiceError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. "
            "Choose another --host or --port."
        ) from None


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
