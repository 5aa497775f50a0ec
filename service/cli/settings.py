"""Flags that stand for settings. One that is left out leaves its `HOTROUTE_` variable in force."""

from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from hotroute.model.devices import DeviceChoice, PrecisionChoice
from hotroute.model.routing.recipe import RecipeName
from hotroute.service.errors import Invalid
from hotroute.service.settings import Settings

DataDir = Annotated[
    Path | None, typer.Option(help="The embedded store's folder.", show_default="your data folder")
]
RedisUrl = Annotated[str | None, typer.Option(help="Keep everything in this Redis instead.")]
Device = Annotated[
    DeviceChoice | None, typer.Option(help="Where the model runs.", show_default="auto")
]
Precision = Annotated[
    PrecisionChoice | None,
    typer.Option(help="auto is int8 on a CPU, fp16 on a GPU.", show_default="auto"),
]
Threads = Annotated[int | None, typer.Option(help="Cores to encode on.", show_default="all")]
EncoderName = Annotated[
    str | None, typer.Option(help="For a new store: a hub name, a folder, or bilstm.")
]
Recipe = Annotated[RecipeName | None, typer.Option(help="For a new store: how it learns.")]
RefusalRate = Annotated[
    float | None,
    typer.Option(
        help="The share of in-scope utterances that may be refused.", show_default="0.025"
    ),
]
NoAutoRebuild = Annotated[
    bool, typer.Option("--no-auto-rebuild", help="Do not rebuild when the domains have doubled.")
]
LogLevel = Annotated[
    str | None, typer.Option(help="debug, info, warning or error.", show_default="info")
]


def settings_from(**flags: Any) -> Settings:
    """A store's flag also wins over a variable that names the other kind of store."""
    given = {
        name: value for name, value in flags.items() if value is not None and value is not False
    }
    if "data_dir" in given and "redis_url" in given:
        raise typer.BadParameter("give --data-dir or --redis-url, not both")
    try:
        return Settings(**({"redis_url": None} if "data_dir" in given else {}) | given)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        source = f"--{name.replace('_', '-')}" if name in given else f"HOTROUTE_{name.upper()}"
        raise Invalid(f"{source}: {problem['msg'].removeprefix('Value error, ')}") from None
