"""The flow runs of commands, hosted in the private server's process, where Prefect is loaded anyway.

The command is the flow's worker. Each of its steps is a task run, which ends or fails when the step does.
"""

from collections.abc import Callable, Iterator
from threading import Lock
from typing import Any

from playfield_flows.server.internals import models_built_on_use, send_no_events

Message = dict[str, Any]
Send = Callable[[Message], None]

_HUNG_UP = {"error": "Interrupted"}
_loading = Lock()


def host_flows(messages: Iterator[Message], send: Send) -> None:
    """A message `begins` a flow or one of its tasks, or else ends the latest, perhaps with an `error`."""
    for opening in messages:
        state = _flow_run(opening["begins"], messages)
        send({"flow_run": str(state.state_details.flow_run_id), "state": state.type.value})


def _flow_run(name: str, messages: Iterator[Message]) -> Any:
    with _loading, models_built_on_use():
        from prefect import flow, task
        from prefect.cache_policies import NO_CACHE
        from prefect.states import Failed

        send_no_events(when=_always)

    def follow() -> Any:
        while step := (message := next(messages, _HUNG_UP)).get("begins"):
            task(name=step, cache_policy=NO_CACHE, persist_result=False)(follow)(return_state=True)
        # Not raised: Prefect would write the exception to a file, whatever `persist_result` says.
        return Failed(message=message["error"]) if "error" in message else None

    return flow(name=name, persist_result=False)(follow)(return_state=True)


def _always() -> bool:
    return True
