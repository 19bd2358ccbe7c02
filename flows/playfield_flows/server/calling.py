"""A Prefect flow that finds its own server, and tells it no more of its arguments than it can hold."""

import json
from collections.abc import Iterator, Mapping
from datetime import date, time, timedelta
from enum import Enum
from itertools import islice
from math import isfinite
from pathlib import PurePath
from typing import Any, ParamSpec, TypeVar

from prefect import Flow

from playfield.registry.privacy import without_text
from playfield_flows.server.connection import check_configured, connected, refusals_explained

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_MOST_ITEMS, _MOST_CHARACTERS = 50, 10_000  # for one argument; a server takes 512 KiB for all of them


class ConnectedFlow(Flow[Arguments, Outcome]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = _repeatable(args), _repeatable(kwargs)
        with connected():
            return super().__call__(*args, **kwargs)

    def with_options(self, **options: Any) -> Flow[Arguments, Outcome]:
        changed = super().with_options(**options)
        changed.__class__ = type(self)  # Prefect makes a plain flow
        return changed

    def serve(self, *args: Any, **kwargs: Any) -> None:
        check_configured()
        with refusals_explained():
            super().serve(*args, **kwargs)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What the server records. The flow gets the arguments themselves, and the registry records them whole."""
        if parameters.get("anonymise"):
            unset = {name: None for name, value in parameters.items() if value is None}
            parameters = dict.fromkeys(parameters, "<hidden>") | unset | without_text(parameters)
        outlines = {name: _outline(value) for name, value in parameters.items()}
        too_long = {name for name, outline in outlines.items() if len(json.dumps(outline)) > _MOST_CHARACTERS}
        return outlines | {name: _label(parameters[name]) for name in too_long}


def _repeatable(value: Any) -> Any:
    """With iterators made into lists, since a flow that is retried reads its arguments again."""
    if type(value) is dict:
        return {key: _repeatable(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_repeatable, value))
    is_table = hasattr(value, "__arrow_c_stream__")
    return list(value) if isinstance(value, Iterator) and not is_table else value


def _outline(value: Any) -> Any:
    """Plain values and the start of each collection. Anything else, such as a table, is only named."""
    if isinstance(value, Mapping) and len(value) <= _MOST_ITEMS:
        return {str(_outline(key)): _outline(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        rest = [f"<{len(value) - _MOST_ITEMS:,} more>"] if len(value) > _MOST_ITEMS else []
        return [*map(_outline, islice(value, _MOST_ITEMS)), *rest]
    if value is None or isinstance(value, int) or (isinstance(value, float) and isfinite(value)):
        return value
    if isinstance(value, str | PurePath | float | Enum | date | time | timedelta):
        return str(value).encode(errors="backslashreplace").decode()  # a file's name need not be valid Unicode
    return _label(value)


def _label(value: Any) -> str:
    size = f" of {len(value):,}" if isinstance(value, list | tuple | Mapping) else ""
    return f"<{type(value).__name__}{size}>"
