"""The report's sections on regions."""

from typing import Any

from playfield import Section, View
from playfield_plugins.common.colours import colour


class RegionMaps(Section):
    """The level in 3-D and from above, coloured by region, with arrows for the traffic."""

    name = "region-maps"
    needs = ("regions", "waypoints", "traffic", "trails")
    order = 10

    def render(self, view: View) -> str:
        from playfield_plugins.regions.report.maps import RegionMap

        level = RegionMap(view)
        return _render(view, "maps.html", in_3d=level.in_3d(), from_above=level.from_above(), level=level)


class RegionTraffic(Section):
    """The observed moves between regions beside the model's affinities."""

    name = "region-traffic"
    needs = ("regions", "traffic", "affinities")
    order = 20

    def render(self, view: View) -> str:
        from playfield_plugins.regions.report.matrices import affinity_matrix, traffic_matrix

        return _render(
            view,
            "traffic.html",
            traffic=traffic_matrix(view),
            affinities=affinity_matrix(view, view.table("affinities")),
        )


class RegionTime(Section):
    """The time spent in each region, and whose play that was."""

    name = "region-time"
    needs = ("regions", "selection", "players")
    order = 30

    def render(self, view: View) -> str:
        return _render(view, "time.html", selection=view.table("selection").to_pylist())


def _render(view: View, template: str, **context: Any) -> str:
    return view.render(__name__, template, regions=view.table("regions").to_pylist(), colour=colour, **context)


SECTIONS: list[type[Section]] = [RegionMaps, RegionTraffic, RegionTime]
