"""Using a second core for work that NumPy, Arrow or compiled code does outside the interpreter."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


def map_ahead(function: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
    """Like `map`, but always one item ahead of its caller, on other threads."""
    remaining = iter(items)
    if len(first := list(islice(remaining, 2))) < 2:
        yield from map(function, first)
        return
    from threadpoolctl import threadpool_limits

    items = chain(first, remaining)
    del first
    pool = ThreadPoolExecutor(2)
    try:
        with threadpool_limits(1, "blas"):  # its threads would only compete with these
            for job, _ in pairwise(chain((pool.submit(function, item) for item in items), [None])):
                assert job is not None
                yield job.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # waiting can deadlock if the garbage collector ends this


def side_by_side(first: Callable[[], Item], second: Callable[[], Value]) -> tuple[Item, Value]:
    one, other = map_ahead(lambda work: work(), list[Callable[[], Any]]([first, second]))
    return one, other
