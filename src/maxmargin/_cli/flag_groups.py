"""Flags in groups. A group is a dataclass of Typer options, and its docstring heads them in --help.

A command takes a group as one parameter, so flags that several commands share are written once.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

from typer.core import TyperCommand


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with one parameter for each flag."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    headings: dict[str, str] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        group = parameter.annotation
        if isinstance(group, type) and is_dataclass(group):
            groups[name] = group
            parameters += inspect.signature(group).parameters.values()
            headings |= {field.name: str(group.__doc__).rstrip(".") for field in fields(group)}
        else:
            parameters.append(parameter)

    def flattened(**flags: Any) -> None:
        for name, group in groups.items():
            flags[name] = group(**{field.name: flags.pop(field.name) for field in fields(group)})
        command(**flags)

    keywords = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters]
    flattened.__doc__ = command.__doc__
    flattened.__annotations__ = {each.name: each.annotation for each in keywords}
    vars(flattened).update(__signature__=inspect.Signature(keywords), headings=headings)
    return flattened


class GroupedHelp(TyperCommand):
    """Typer has sections only in its boxed help, which is slow to load and reads markup."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        headings = vars(self.callback)["headings"]
        sections: dict[str, list[Any]] = defaultdict(list, Arguments=[], Options=[])
        for parameter in self.get_params(ctx):
            ungrouped = "Arguments" if parameter.param_type_name == "argument" else "Options"
            sections[headings.get(parameter.name, ungrouped)].append(parameter.get_help_record(ctx))
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)
