"""All the parts of tactics, as one result."""

from playfield import Result, Study
from playfield_plugins.movement.play.play import Play
from playfield_plugins.movement.play.reading import in_sets, read_play
from playfield_plugins.movement.play.rounds import rounds_of
from playfield_plugins.movement.play.sessions import session_units
from playfield_plugins.movement.regions.areas import in_areas, with_events
from playfield_plugins.movement.tactics.fights import fights
from playfield_plugins.movement.tactics.items import item_control
from playfield_plugins.movement.tactics.moments import moments
from playfield_plugins.movement.tactics.phases import phases
from playfield_plugins.movement.tactics.rotations import rotations
from playfield_plugins.movement.tactics.setups import setups
from playfield_plugins.movement.tactics.ways import usual_ways


def tactical_play(study: Study, areas: str = "auto", ways_by: str | None = None) -> Play:
    """Everybody's, since a fight or an item involves the players who were not chosen too."""
    play = read_play(study, ways_by, with_others=True)
    play = in_sets(play, study.sets.get("against", ()), names=("main", "against"))
    return with_events(in_areas(play, study, areas), study)


def analyse_tactics(study: Study, areas: str, ways_by: str | None, seed: int) -> Result:
    play = tactical_play(study, areas, ways_by)
    parts = [
        rotations(play, seed),
        usual_ways(play, seed, session_units(study, play.recording.names)),
        item_control(play, seed),
        setups(play, seed, rounds_of(study.data) if play.stage_seconds else ()),
        fights(play, seed),
        phases(play, seed),
        moments(play, with_events(play, study, whole=True)),
    ]
    return Result(
        tables={name: rows for part in parts for name, rows in part.tables.items()},
        bulk={name: rows for part in parts for name, rows in part.bulk.items()},
        values={"prominence": 2, "area_kind": play.area_kind},
        findings=[finding for part in parts for finding in part.findings],
    )
