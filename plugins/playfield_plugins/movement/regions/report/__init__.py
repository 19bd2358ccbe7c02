"""The report's sections on regions."""

from playfield import Section
from playfield.charts import TemplateSection


class RegionMaps(TemplateSection):
    """The level in 3-D and from above, coloured by region, with arrows for the traffic."""

    name, module, order = "region-maps", "maps", 10
    needs = ("regions", "waypoints", "traffic", "trails")


class RangeOfK(TemplateSection):
    """The evidence for each number of regions, and the regions as they split."""

    name, module, order = "range-of-k", "k_range", 12
    needs = ("regions", "k_evidence")


class MethodsSideBySide(TemplateSection):
    """Each method's regions, scores, error and run time."""

    name, module, order = "methods", "methods", 14
    needs = ("regions", "methods")


class RegionTraffic(TemplateSection):
    """The observed moves between regions beside the affinities."""

    name, module, order = "region-traffic", "traffic", 20
    needs = ("regions", "traffic", "affinities")


class RegionTime(TemplateSection):
    """The time spent in each region, and whose play that was."""

    name, module, order = "region-time", "time", 30
    needs = ("regions", "selection", "players")


class RegionTrust(TemplateSection):
    """Modularity, connectedness, agreement between independent fits, the cores, and how narrow the borders are."""

    name, module, order = "region-trust", "trust", 35
    needs = ("regions", "certainty")


class RoutesAndChokePoints(TemplateSection):
    """Drops, jump pads, teleporters and choke points."""

    name, module, order = "routes", "routes", 40
    needs = ("regions", "floors")


class FloorHeatmaps(TemplateSection):
    """Presence, deaths and pickups, floor by floor."""

    name, module, order = "heatmaps", "heat", 45
    needs = ("regions", "heat")


SECTIONS: list[type[Section]] = [
    RegionMaps,
    RangeOfK,
    MethodsSideBySide,
    RegionTraffic,
    RegionTime,
    RegionTrust,
    RoutesAndChokePoints,
    FloorHeatmaps,
]
