"""What an anonymised run says of the options and paths that it was given."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from playfield.engine.pseudonyms import VALUE, Pseudonyms, is_stand_in
from playfield.engine.vocabulary import is_of_a_game
from playfield.model.errors import InputError
from playfield.plugin.catalog import installed
from playfield.plugin.interfaces import Plugin

FILTER = re.compile(r"\s*(?P<column>[^=!<>]+?)\s*(?P<sign>[!<>]?=|[<>])\s*(?P<value>.*?)\s*", re.DOTALL)
_SPAN_OF_TIME = re.compile(r"\d{0,4}(:\d\d)?-\d{0,4}(:\d\d)?|\d{1,4}[hdwmy]")


@dataclass(frozen=True)
class Discretion:
    """A text in an option gets a stand-in, unless it is known to name nobody."""

    pseudonyms: Pseudonyms
    public: set[str] = field(default_factory=set)
    """Texts that the run's results show anyway, such as the headings of its columns."""

    def parameters(self, plugin: Plugin) -> dict[str, Any]:
        """A factorizer's stay whole: it sees only numbers, and is made anew from them for `--from-run`."""
        recorded = plugin.params.model_dump(mode="json")
        if plugin.role == "factorizer":
            return recorded
        self.public.update(keywords(plugin))
        changed = plugin.params.model_dump(mode="json", exclude_defaults=True)
        return recorded | {name: self.value(recorded[name]) for name in changed}

    def value(self, given: Any) -> Any:
        return with_texts(given, lambda text: [self._text(text)])

    def _text(self, text: str) -> str:
        if text in self.public or is_stand_in(text) or is_of_a_game(text) or _SPAN_OF_TIME.fullmatch(text):
            return text
        parts = FILTER.fullmatch(text)
        if parts:
            return self._text(parts["column"]) + parts["sign"] + self._text(parts["value"])
        return self.pseudonyms.of(VALUE, text)


def keywords(plugin: Plugin) -> set[str]:
    """What its parameters may hold that is none of the user's wording: choices, defaults and plugins' names."""
    fields = type(plugin.params).model_fields.values()
    choices = {choice for one in fields for choice in _choices(one.annotation)}
    defaults = {one.default for one in fields if isinstance(one.default, str)}
    return choices | defaults | {name for _, name in installed().entries}


def _choices(annotation: Any) -> Iterator[str]:
    for argument in get_args(annotation):
        if get_origin(annotation) is Literal:
            yield str(argument)
        else:
            yield from _choices(argument)


def with_texts(value: Any, change: Callable[[str], Sequence[str]]) -> Any:
    """The value with each text in it changed. In a list one text may become several; elsewhere the first is taken."""
    if isinstance(value, str):
        return change(value)[0]
    if isinstance(value, Mapping):
        return {with_texts(key, change): with_texts(item, change) for key, item in value.items()}
    if not isinstance(value, list | tuple | set | frozenset):
        return value
    items: list[Any] = []
    for item in value:
        items += change(item) if isinstance(item, str) else [with_texts(item, change)]
    return items


@contextmanager
def paths_left_out(paths: Sequence[Path]) -> Iterator[None]:
    """For errors that come before a file has its stand-in, or from the system."""
    try:
        yield
    except InputError as error:
        for number, path in enumerate(paths, 1):
            if str(error).startswith((f"{path}:", f"{path}{os.sep}")):
                cause = str(error).rpartition(": ")[2]
                raise InputError(f"Path {number} of the {len(paths)} given: {cause}") from None
        raise
    except OSError as error:
        if error.filename is None:
            raise
        raise OSError(error.errno, error.strerror) from None
