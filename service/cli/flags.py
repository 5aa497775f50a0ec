"""Flags that several commands share. A command receives each group of them as one value."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

import typer


@dataclass(frozen=True, eq=False)
class FlagGroup:
    """Marks a command's parameter, as in `options: Annotated[ReadOptions, FlagGroup(...)]`."""

    build: Callable[..., object]
    """Takes the flags as keyword arguments, and returns the parameter's value."""
    flags: Sequence[inspect.Parameter]


def flag(name: str, kind: Any, help: str, default: object = None, **more: Any) -> inspect.Parameter:
    """The flag `--name`. `more` are further arguments of `typer.Option`."""
    option = typer.Option(f"--{name.replace('_', '-')}", help=help, **more)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else default,
        annotation=Annotated[kind if kind is bool else kind | None, option],
    )


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer needs it: with one parameter for each flag of each group."""
    groups: dict[str, FlagGroup] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        (marker,) = parameter.annotation.__metadata__
        if isinstance(marker, FlagGroup):
            groups[name] = marker
            parameters += marker.flags
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @wraps(command)
    def expanded(**values: object) -> None:
        for name, group in groups.items():
            values[name] = group.build(**{each.name: values.pop(each.name) for each in group.flags})
        command(**values)

    vars(expanded).update(__signature__=inspect.Signature(parameters))
    expanded.__annotations__ = {each.name: each.annotation for each in parameters}
    return expanded
