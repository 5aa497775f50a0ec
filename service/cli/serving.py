"""`hotroute serve` and `worker`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from hotroute.service.cli.output import say
from hotroute.service.cli.reading import ReadFlags, read_and_report
from hotroute.service.cli.settings import ServeFlags, WorkerFlags

_DEMO = Path(__file__).parent.parent / "demo.json"


def serve(
    settings: ServeFlags,
    options: ReadFlags,
    files: Annotated[
        list[Path] | None, typer.Argument(help="Domains for a store that has no version yet.")
    ] = None,
) -> None:
    """Serve, and keep one worker running. Each flag is also a variable, such as HOTROUTE_PORT."""
    _stop_idle_spinning()
    paths = [*([_DEMO] if settings.demo else []), *(files or ())]
    options = replace(options, names_alone=bool(settings.llm_url or settings.max_error))
    from hotroute.service import server

    server.serve(settings, read_and_report(paths, options).domains if paths else [], say)


def worker(
    settings: WorkerFlags,
    supervised: Annotated[bool, typer.Option("--supervised", hidden=True)] = False,
) -> None:
    """Run jobs only."""
    _stop_idle_spinning()
    from hotroute.service.worker.process import work

    work(settings, supervised=supervised)


def _stop_idle_spinning() -> None:
    """Idle BLAS and OpenMP threads spin on cores that requests need. Call this before they load."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
