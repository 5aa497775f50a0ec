"""The `hotroute` command. Each subcommand imports its own slow dependencies, when it runs."""

import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer
from pydantic import ValidationError

from hotroute.model.errors import InputError, ModelError
from hotroute.service.cli import (
    backups,
    classify,
    evaluate,
    llm,
    mcp_gateway,
    resources,
    review,
    routers,
    serving,
    testing,
    traffic,
    transfer,
)
from hotroute.service.cli.flags import expand_groups
from hotroute.service.cli.output import BAD_INPUT, FAILED, NOT_ALLOWED, UNREACHABLE, note
from hotroute.service.client import ClientError, Refused, Unreachable
from hotroute.service.errors import ServiceError, StoreUnreachable

_COMMANDS: dict[str, Callable[..., None]] = {
    "serve": serving.serve,
    "worker": serving.worker,
    "evaluate": evaluate.evaluate,
    "import": transfer.import_files,
    "export": transfer.export,
    "test": testing.run_tests,
    "mcp": mcp_gateway.mcp,
    "classify": classify.classify,
    "domains": resources.domains,
    "jobs": resources.jobs,
    "versions": resources.versions,
    "backup": backups.backup,
    "restore": backups.restore,
}

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)
for _name, _command in _COMMANDS.items():
    app.command(_name)(expand_groups(_command))
app.add_typer(llm.app, name="llm")
app.add_typer(review.app, name="review")
app.add_typer(routers.app, name="routers")
app.add_typer(traffic.app, name="traffic")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("hotroute"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Route utterances to domains, and learn a new domain while serving."""


def main(args: Sequence[str] | None = None) -> None:
    try:
        app(args, prog_name="hotroute")
    except (ServiceError, ModelError, ClientError) as error:
        _fail(str(error), _exit_code(error))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or error.title
        _fail(f"{place}: {problem['msg'].removeprefix('Value error, ')}", BAD_INPUT)
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. Stop Python from flushing into it at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(FAILED)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), FAILED)


def _exit_code(error: Exception) -> int:
    if isinstance(error, Unreachable | StoreUnreachable):
        return UNREACHABLE
    status = error.status if isinstance(error, ServiceError | Refused) else None
    if status in (401, 403):
        return NOT_ALLOWED
    if status in (413, 422) or isinstance(error, InputError):
        return BAD_INPUT
    return UNREACHABLE if isinstance(error, Refused) and status in (429, 503) else FAILED


def _fail(message: str, code: int) -> NoReturn:
    note(f"error: {message}")
    sys.exit(code)
