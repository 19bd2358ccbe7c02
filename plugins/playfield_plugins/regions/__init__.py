"""A level's regions and the traffic between them: the analysis, and its part of the report."""

from playfield import Analysis, Result, Section, Study, hookimpl
from playfield_plugins.regions.report import SECTIONS


class Regions(Analysis):
    """Names the clusters of waypoints, and measures the time spent in them and the moves between them."""

    name = "regions"

    def analyse(self, study: Study) -> Result:
        from playfield_plugins.regions.analysis import analyse_regions

        return analyse_regions(study)


@hookimpl
def playfield_analyses() -> list[type[Analysis]]:
    return [Regions]


@hookimpl
def playfield_sections() -> list[type[Section]]:
    return SECTIONS
