"""Before and after: where time, traffic and deaths changed between two sets of recordings."""

from pydantic import Field

from playfield import Analysis, Result, Section, Seed, Study, hookimpl
from playfield_plugins.movement.changes.report import ChangeMap, ChangeSection, NewGroundSection


class Changes(Analysis):
    """Where time, traffic and deaths rose or fell, tested with whole recordings as the unit."""

    name = "changes"
    version = "2"
    needs = ("regions",)
    method = (
        "Changes by {by} were tested by reassigning whole recordings, against the most extreme of all places and "
        "measures in each reassignment (Westfall and Young's single-step method)."
    )

    class Params(Analysis.Params):
        by: str = Field(default="set", description="What tells before from after: a column of the tracks, or set.")
        seed: Seed = 0

    params: Params

    def analyse(self, study: Study) -> Result:
        from playfield_plugins.movement.changes.analysis import find_changes

        return find_changes(study, self.params.by, self.params.seed)


@hookimpl
def playfield_analyses() -> list[type[Analysis]]:
    return [Changes]


@hookimpl
def playfield_sections() -> list[type[Section]]:
    return [ChangeMap, ChangeSection, NewGroundSection]
