"""The flow runs of commands, hosted in the private server's process, where Prefect is loaded anyway.

The command is the flow's worker. Each of its steps is a task run, which ends or fails when the step does.
"""

from collections.abc import Callable
from typing import Any

from playfield_flows.server.internals import models_built_on_use, send_no_events


def host_flows(receive: Callable[[], dict[str, Any]], send: Callable[[dict[str, Any]], None]) -> None:
    """A message `begins` a flow or one of its tasks, or else ends the latest, perhaps with an `error`."""
    opening = receive()
    with models_built_on_use():
        from prefect import flow, task
        from prefect.cache_policies import NO_CACHE
        from prefect.states import Failed
    send_no_events(when=lambda: True)

    def follow() -> Any:
        while name := (message := receive()).get("begins"):
            task(name=name, cache_policy=NO_CACHE, persist_result=False)(follow)(return_state=True)
        # Not raised: Prefect would write the exception to a file, whatever `persist_result` says.
        return Failed(message=message["error"]) if "error" in message else None

    while True:
        state = flow(name=opening["begins"], persist_result=False)(follow)(return_state=True)
        send({"flow_run": str(state.state_details.flow_run_id), "state": state.type.value})
        opening = receive()
