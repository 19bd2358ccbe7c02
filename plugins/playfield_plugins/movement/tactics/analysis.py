"""All the parts of tactics, as one result."""

from playfield import Result, Study
from playfield_plugins.movement.tactics.fights import fights
from playfield_plugins.movement.tactics.items import item_control
from playfield_plugins.movement.tactics.moments import moments
from playfield_plugins.movement.tactics.phases import phases
from playfield_plugins.movement.tactics.reading import read_play
from playfield_plugins.movement.tactics.rotations import rotations
from playfield_plugins.movement.tactics.setups import setups
from playfield_plugins.movement.tactics.ways import usual_ways


def analyse_tactics(study: Study, areas: str, ways_by: str | None, seed: int) -> Result:
    play = read_play(study, areas, ways_by)
    parts = [
        rotations(play, seed),
        usual_ways(play, seed),
        item_control(play),
        setups(play, seed),
        fights(play),
        phases(play),
        moments(play),
    ]
    return Result(
        tables={name: rows for part in parts for name, rows in part.tables.items()},
        bulk={name: rows for part in parts for name, rows in part.bulk.items()},
        values={"prominence": 2, "area_kind": play.area_kind},
        findings=[finding for part in parts for finding in part.findings],
    )
