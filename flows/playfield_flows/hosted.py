"""A command's side of a flow run that the private server hosts. The command never waits for it before the end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from playfield import PlayfieldError
from playfield.engine.run import Run
from playfield_flows.server.kept import KeptServer
from playfield_flows.server.private import PrivateServer

Step = Callable[..., Any]


@contextmanager
def hosted_flow(server: PrivateServer | KeptServer, name: str, run: Run) -> Iterator[Callable[[Step], Step]]:
    """Gives what makes a step a task. Leaving waits until the flow run has ended, and records it."""

    @contextmanager
    def told(what: str) -> Iterator[None]:
        server.tell({"begins": what})
        try:
            yield
        except Exception as error:
            server.tell({"error": type(error).__name__})
            raise
        server.tell({})

    def await_end() -> str:
        answer = server.answer()
        run.journal.update(prefect_run=answer["flow_run"])
        return str(answer["state"])

    try:
        with told(name.replace("_", "-")):
            yield lambda step: told(step.__name__)(step)
    except Exception:
        with suppress(PlayfieldError):  # the first error is the one to show
            await_end()
        raise
    except BaseException:
        server.stop()  # it would wait for the rest of this flow
        raise
    if (state := await_end()) != "COMPLETED":
        raise PlayfieldError(f"The flow run ended as {state.lower()}.")
