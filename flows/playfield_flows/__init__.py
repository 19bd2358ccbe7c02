"""Playfield's Prefect flows. Prefect is imported when a flow is first used, with its telemetry off."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playfield_flows.flows import flow_for, guilds, pipeline, regions, styles

__all__ = ["flow_for", "guilds", "pipeline", "regions", "styles"]

# Prefect reads these as it is imported, so they are set before any module here can import it.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
os.environ.setdefault("PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS", "false")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'playfield_flows' has no attribute {name!r}")
        return getattr(import_module("playfield_flows.flows"), name)
