"""Lending the executor's idle threads to a step that is one long piece of work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Value = TypeVar("Value")
Start = Callable[[str, Callable[[], Any]], Callable[[], Any]]

_start: ContextVar[Start | None] = ContextVar("start", default=None)


@contextmanager
def threads_lent(start: Start | None) -> Iterator[None]:
    """To the caller's thread alone, so that work which is already shared out is not split again."""
    before = _start.set(start)
    try:
        yield
    finally:
        _start.reset(before)


def has_idle_threads() -> bool:
    return _start.get() is not None


def alongside(name: str, work: Callable[[], Value]) -> Callable[[], Value]:
    """Start the work as a task of this name, in an idle thread. Call what this gives, once, to wait for the value.

    Where there is no idle thread, that call does the work. A task costs some milliseconds.
    """
    start = _start.get()
    if start is None:
        return work
    held = [work]  # a task's record outlives it, and must not keep the work's data
    return start(name, lambda: held.pop()())
