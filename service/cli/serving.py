"""`hotroute serve` and `worker`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from hotroute.service.cli import reading, settings
from hotroute.service.cli.output import say

_DEMO = Path(__file__).parent.parent / "demo.json"


def serve(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Domains for a store that has no version yet.")
    ] = None,
    demo: Annotated[
        bool,
        typer.Option("--demo", help="Start with twelve domains, in a data folder of their own."),
    ] = False,
    host: Annotated[str | None, typer.Option(help="The address.", show_default="127.0.0.1")] = None,
    port: Annotated[
        int | None, typer.Option(help="0 takes a free one.", show_default="8000")
    ] = None,
    data_dir: settings.DataDir = None,
    redis_url: settings.RedisUrl = None,
    no_worker: Annotated[
        bool, typer.Option("--no-worker", help="Leave jobs to a `hotroute worker` elsewhere.")
    ] = False,
    device: settings.Device = None,
    precision: settings.Precision = None,
    threads: settings.Threads = None,
    encoder: settings.EncoderName = None,
    recipe: settings.Recipe = None,
    no_auto_rebuild: settings.NoAutoRebuild = False,
    refusal_rate: settings.RefusalRate = None,
    no_auth: Annotated[
        bool, typer.Option("--no-auth", help="Without a key, still take requests from anywhere.")
    ] = False,
    log_level: settings.LogLevel = None,
    as_domain: reading.AsDomain = None,
    prefix: reading.Prefix = "",
    no_slots: reading.NoSlots = False,
    out_of_scope: reading.OutOfScope = None,
    text_column: reading.TextColumn = None,
    label_column: reading.LabelColumn = None,
) -> None:
    """Serve, and keep one worker running. Each flag is also a variable, such as HOTROUTE_PORT."""
    chosen = settings.settings_from(
        demo=demo,
        host=host,
        port=port,
        data_dir=data_dir,
        redis_url=redis_url,
        no_worker=no_worker,
        device=device,
        precision=precision,
        threads=threads,
        encoder=encoder,
        recipe=recipe,
        no_auto_rebuild=no_auto_rebuild,
        refusal_rate=refusal_rate,
        no_auth=no_auth,
        log_level=log_level,
    )
    _spare_cores()
    options = reading.read_options(
        as_domain, prefix, no_slots, out_of_scope, text_column, label_column
    )
    paths = [*([_DEMO] if chosen.demo else []), *(files or ())]
    from hotroute.service import server

    server.serve(chosen, reading.read_and_report(paths, options).domains if paths else [], say)


def worker(
    data_dir: settings.DataDir = None,
    redis_url: settings.RedisUrl = None,
    device: settings.Device = None,
    precision: settings.Precision = None,
    threads: settings.Threads = None,
    encoder: settings.EncoderName = None,
    recipe: settings.Recipe = None,
    no_auto_rebuild: settings.NoAutoRebuild = False,
    log_level: settings.LogLevel = None,
    supervised: Annotated[bool, typer.Option("--supervised", hidden=True)] = False,
) -> None:
    """Run jobs only."""
    chosen = settings.settings_from(
        data_dir=data_dir,
        redis_url=redis_url,
        device=device,
        precision=precision,
        threads=threads,
        encoder=encoder,
        recipe=recipe,
        no_auto_rebuild=no_auto_rebuild,
        log_level=log_level,
    )
    _spare_cores()
    from hotroute.service.worker import work

    work(chosen, supervised=supervised)


def _spare_cores() -> None:
    """Idle BLAS and OpenMP threads spin, on cores that requests need. They read this at import."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
