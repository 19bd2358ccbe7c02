"""A command's first steps, taken while the private server starts. The flow then takes over the run."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, wraps
from pathlib import Path
from typing import Any

from playfield.engine.performing import Performance
from playfield.engine.planning import Assignment
from playfield.engine.run import Run

Step = Callable[..., Any]


class _TimeIsUpError(Exception):
    pass


class HeadStart:
    def __init__(self, run: Run, assignment: Assignment) -> None:
        self.run, self.assignment = run, assignment
        self._taken: deque[Future[Any]] = deque()

    def work(self, until: Callable[[], bool]) -> Path | None:
        """Give the report if it gets that far. An error waits for the flow, which fails with it."""

        def noting(step: Step) -> Step:
            def take(*args: Any, **kwargs: Any) -> Any:
                if until():
                    raise _TimeIsUpError
                self._taken.append(outcome := Future[Any]())
                try:
                    outcome.set_result(step(*args, **kwargs))
                except Exception as error:
                    outcome.set_exception(error)
                return outcome.result()

            return take

        with suppress(Exception):
            return Performance(self.run, self.assignment, noting).perform()
        return None

    def finish(self, as_task: Callable[[Step], Step]) -> Path:
        """Go the same way again. The task of a step that has been taken gives its outcome without taking it twice."""

        @cache
        def resuming(step: Step) -> Step:
            @wraps(step)
            def resume(*args: Any, **kwargs: Any) -> Any:
                return self._taken.popleft().result() if self._taken else step(*args, **kwargs)

            return as_task(resume)

        return Performance(self.run, self.assignment, resuming).perform()


waiting: ContextVar[HeadStart | None] = ContextVar("waiting", default=None)
"""For the next flow to take."""
