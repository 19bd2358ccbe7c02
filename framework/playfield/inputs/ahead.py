"""Keeping another thread one job ahead of its caller."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, pairwise
from typing import TypeVar

Value = TypeVar("Value")


def one_ahead(jobs: Iterable[Future[Value]]) -> Iterator[Value]:
    """Each job's result, waited for only once the next job has been started."""
    for job, _next in pairwise(chain(jobs, [None])):
        assert job is not None
        yield job.result()
