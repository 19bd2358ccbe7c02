"""Work that other threads do ahead of their caller."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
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


def in_turn(jobs: Iterable[Future[Value]], lead: int) -> Iterator[Value]:
    """Each job's result, waited for only once `lead` more jobs have been started."""
    started = deque[Future[Value]]()
    for job in jobs:
        started.append(job)
        if len(started) > lead:
            yield started.popleft().result()
    while started:
        yield started.popleft().result()


def map_ahead(function: Callable[[Item], Value], items: Iterable[Item], threads: int, lead: int = 1) -> Iterator[Value]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield from in_turn((pool.submit(function, item) for item in items), lead)
    finally:
        # If it is left unfinished, the garbage collector comes here, perhaps holding a lock that waiting needs.
        pool.shutdown(wait=False, cancel_futures=True)
