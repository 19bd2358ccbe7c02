"""What a workflow's one declaration of its options says about its flow's arguments and its command's."""

import inspect
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo


def types_in(annotation: Any) -> Iterator[Any]:
    """Every type that an annotation mentions: `list[Path] | None` gives `list`, `Path` and `NoneType`, among others."""
    yield get_origin(annotation) or annotation
    for argument in get_args(annotation):
        yield from [type(argument)] if get_origin(annotation) is Literal else types_in(argument)


def as_keyword(name: str, field: FieldInfo) -> inspect.Parameter:
    default = inspect.Parameter.empty if field.is_required() else field.get_default(call_default_factory=True)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=field.annotation)


def summary(plugin: type) -> str:
    return inspect.cleandoc(plugin.__doc__ or "").partition("\n")[0]
