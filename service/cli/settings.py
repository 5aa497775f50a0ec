"""The flags that set `Settings`. If a flag is not given, its `HOTROUTE_` variable applies."""

from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from hotroute.model.routing.recipe import RecipeName
from hotroute.model.runtime.devices import DeviceChoice, PrecisionChoice
from hotroute.service.cli.flags import FlagGroup, flag
from hotroute.service.errors import Invalid
from hotroute.service.settings import Settings

_STORE = (
    flag("data_dir", Path, "The embedded store's folder.", show_default="your data folder"),
    flag("redis_url", str, "Keep everything in this Redis instead."),
    flag(
        "redis_wait_replicas",
        int,
        "Acknowledge a write once this many Redis replicas have it.",
        show_default="1, if one is connected",
    ),
    flag("redis_may_lose_data", bool, "Accept a Redis that would not keep what it acknowledged."),
)
_RUNTIME = (
    flag("device", DeviceChoice, "Where the model runs.", show_default="auto"),
    flag(
        "precision", PrecisionChoice, "auto is int8 on a CPU, fp16 on a GPU.", show_default="auto"
    ),
    flag("threads", int, "Cores to encode on.", show_default="all"),
)
_REFUSAL_RATE = flag(
    "refusal_rate",
    float,
    "How readily it refuses, from 0 to 0.5. A router with few examples refuses over this share.",
    show_default="0.025",
)
_WORKER = (
    *_STORE,
    *_RUNTIME,
    flag("encoder", str, "For a new store: auto, a hub name, a folder, or bilstm."),
    flag("recipe", RecipeName, "For a new store: how it learns."),
    flag("no_auto_rebuild", bool, "Rebuild only when asked to."),
    flag("log_level", str, "debug, info, warning or error.", show_default="info"),
)
_SERVE = (
    flag("demo", bool, "Start with twelve domains, in a data folder of their own."),
    flag("host", str, "The address.", show_default="127.0.0.1"),
    flag("port", int, "0 takes a free one.", show_default="8000"),
    flag("no_worker", bool, "Leave jobs to a `hotroute worker` elsewhere."),
    flag("no_auth", bool, "Without a key, still take requests from anywhere."),
    flag("allowed_origins", str, "Other sites whose pages may send requests, with commas."),
    flag("allowed_hosts", str, "Without a key, the names that it answers to, with commas."),
    flag(
        "traffic_days",
        float,
        "Keep classified utterances this long, for review.",
        show_default="0, or 7 with --demo",
    ),
    flag("no_traffic_masking", bool, "Store emails, long numbers and secrets as typed."),
    _REFUSAL_RATE,
    flag("early_exit", bool, "Answer without the transformer where the answer is plain."),
    flag(
        "max_error",
        float,
        "Defer doubtful answers, so that at most this share differ from a language model's.",
    ),
    flag("llm_url", str, "Ask this OpenAI-compatible base URL. Its key is HOTROUTE_LLM_KEY."),
    flag("llm_model", str, "The name by which that server knows the model."),
    flag("llm_timeout", float, "Seconds that a request waits for it.", show_default="10"),
    flag("llm_calls_per_minute", int, "For each replica.", show_default="no limit"),
    flag("llm_instructions", Path, "A text file that is added to its prompts.", metavar="FILE"),
    flag("locale", str, "For requests that have none, as en-GB.", show_default="en"),
    flag("timezone", str, "For requests with no `now`, as Europe/Berlin.", show_default="UTC"),
    *_WORKER,
)
_EVALUATE = (
    flag("encoder", str, "auto, a hub name, a folder, or bilstm."),
    flag("recipe", RecipeName, "How it learns."),
    *_RUNTIME,
    _REFUSAL_RATE,
    flag("early_exit", bool, "Also measure what early exit would change."),
    flag("max_error", float, "For --llm-column: the bound to report on.", show_default="0.05"),
)


def _settings(**flags: Any) -> Settings:
    """`--data-dir` also overrides HOTROUTE_REDIS_URL, which would otherwise choose the store."""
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


StoreFlags = Annotated[Settings, FlagGroup(_settings, _STORE)]
WorkerFlags = Annotated[Settings, FlagGroup(_settings, _WORKER)]
ServeFlags = Annotated[Settings, FlagGroup(_settings, _SERVE)]
EvaluateFlags = Annotated[Settings, FlagGroup(_settings, _EVALUATE)]
