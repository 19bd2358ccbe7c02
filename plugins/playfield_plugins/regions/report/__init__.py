"""The report's sections on regions."""

from typing import Any, ClassVar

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


class _Detail(Section):
    figures: ClassVar[str]
    """The function in `details` that gives what the template of the same name shows."""

    def render(self, view: View) -> str:
        from playfield_plugins.regions.report import details

        return _render(view, f"{self.figures}.html", **getattr(details, self.figures)(view))


class RegionTrust(_Detail):
    """Modularity, connectedness, agreement under resampling, and the uncertain waypoints."""

    name, figures, order, needs = "region-trust", "trust", 35, ("regions", "certainty")


class RangeOfK(_Detail):
    """The evidence for each number of regions, and the regions as they split."""

    name, figures, order, needs = "range-of-k", "k_range", 12, ("regions", "k_evidence")


class MethodsSideBySide(_Detail):
    """Each method's regions, scores, error and run time."""

    name, figures, order, needs = "methods", "methods", 14, ("regions", "methods")


class RoutesAndChokePoints(_Detail):
    """Drops, jump pads, teleporters and choke points."""

    name, figures, order, needs = "routes", "routes", 40, ("regions", "floors")


class FloorHeatmaps(_Detail):
    """Presence, deaths and pickups, floor by floor."""

    name, figures, order, needs = "heatmaps", "heat", 45, ("regions", "heat")


def _render(view: View, template: str, **context: Any) -> str:
    return view.render(__name__, template, regions=view.table("regions").to_pylist(), colour=colour, **context)


SECTIONS: list[type[Section]] = [
    RegionMaps,
    RegionTraffic,
    RegionTime,
    RegionTrust,
    RangeOfK,
    MethodsSideBySide,
    RoutesAndChokePoints,
    FloorHeatmaps,
]
