"""The waypoint graph of Bauckhage, Sifa, Drachen, Thurau and Hadiji, "Beyond Heatmaps" (2014)."""

from typing import Any

from playfield import Featurizer, hookimpl
from playfield_plugins.movement.waypoints.featurizer import WaypointGraph


@hookimpl
def playfield_featurizers() -> list[type[Featurizer[Any]]]:
    return [WaypointGraph]
