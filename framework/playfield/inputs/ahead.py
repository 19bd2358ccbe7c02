"""Work that other threads do ahead of their caller."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, pairwise
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


def in_background(work: Callable[[], Value]) -> Future[Value]:
    """Unlike a pool's, this thread does not keep a process from ending."""
    outcome = Future[Value]()

    def do() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=do, daemon=True).start()
    return outcome


def one_ahead(jobs: Iterable[Future[Value]]) -> Iterator[Value]:
    """Each job's result, waited for only once the next job has been started."""
    for job, _next in pairwise(chain(jobs, [None])):
        assert job is not None
        yield job.result()


def map_ahead(function: Callable[[Item], Value], items: Iterable[Item], threads: int) -> Iterator[Value]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield from one_ahead(pool.submit(function, item) for item in items)
    finally:
        # If it is left unfinished, the garbage collector comes here, perhaps holding a lock that waiting needs.
        pool.shutdown(wait=False, cancel_futures=True)
