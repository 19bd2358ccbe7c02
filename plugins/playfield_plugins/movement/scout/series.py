"""All maps together: the result, the chance of winning, and the claims."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from playfield import InputError, Result
from playfield.words import counted, listed
from playfield_plugins.movement.columns import REAL, TEXT, WHOLE, table_of
from playfield_plugins.movement.scout.chances import COIN, LEAST_ROUNDS, Chances, win_chances
from playfield_plugins.movement.scout.outcomes import outcomes, with_grouping
from playfield_plugins.movement.scout.rows import ROUND, called, grouped_by
from playfield_plugins.movement.scout.swings import swings
from playfield_plugins.movement.scout.tendencies import tendencies
from playfield_plugins.numerics.rows import Row

_MOST_LISTED = 40
_BINS = 10
_CHOSEN_BY_RESULT = "These rounds were chosen by who won, so they cannot tell what goes with winning, or its chance."
_WINNING = {"circumstance": TEXT, "won": WHOLE, "rounds": WHOLE}
_WINNING |= {"otherwise": TEXT, "other_won": WHOLE, "other_rounds": WHOLE}
_CALIBRATION = {"chance": REAL, "won": REAL, "seconds": WHOLE}


def over_the_series(parts: Sequence[Mapping[str, Result]], wanted: str | None, seed: int) -> Result:
    def gathered(name: str) -> pa.Table:
        return pa.concat_tables(part["rounds"].bulk[name] for part in parts)

    sides = [side for part in parts for side in part["scout"].tables["rounds"].to_pylist()]
    spots = gathered("round_spots").to_pylist()
    squads = _scouted(wanted, {side["squad"] for side in sides})
    findings = [_record(sides, squads), *tendencies(sides, spots, squads, seed)]
    values = {"prominence": 3, "series_scouted": squads}
    if any(part["rounds"].values["chosen_by_result"] for part in parts):
        return Result(values=values, findings=[*findings, _CHOSEN_BY_RESULT])
    of_winning, counts = outcomes(with_grouping(sides, spots), squads, seed)
    chances = win_chances(gathered("round_states"), sides)
    tables = {"winning": table_of(counts, _WINNING)}
    bulk = {}
    if chances:
        bulk["win_chances"] = chances.table()
        tables["calibration"] = table_of(_calibration(chances), _CALIBRATION)
    if chances and chances.log_loss < COIN:
        tables["swings"] = swings(bulk["win_chances"], gathered("round_events").to_pylist())
    return Result(
        tables=tables,
        bulk=bulk,
        metrics={"win_log_loss": chances.log_loss} if chances else {},
        values=values,
        findings=[*findings, *of_winning, _of_the_model(chances)],
    )


def _scouted(wanted: str | None, squads: set[str]) -> list[str]:
    found = called(wanted, squads)
    if wanted is None or len(found) == 1:
        return found
    problem = "Several squads are called" if found else "No squad is called"
    raise InputError(
        f"{problem} {wanted!r}. Choose from: {listed(list(map(repr, found or sorted(squads))), _MOST_LISTED)}."
    )


def _record(sides: Sequence[Row], squads: Sequence[str]) -> str:
    own = [side for side in sides if side["squad"] in squads]
    decided = [side for side in own if side["won"] is not None]
    are_matches = all(side["whole_match"] for side in own)
    noun = "match" if are_matches else "round"
    maps = counted(len({side["map"] for side in own}), "map")
    if len(squads) == 1 and decided:
        return f"{squads[0]} won {sum(side['won'] for side in decided)} of {counted(len(decided), noun)}, on {maps}."
    played = counted(len(grouped_by(own, *ROUND)), noun)
    return f"{listed(squads)} played {played}, on {maps}."


def _calibration(chances: Chances) -> list[Row]:
    """From both squads' views: how often those who were given a chance went on to win."""
    chance = np.concatenate([chances.chance, 1 - chances.chance])
    won = np.concatenate([chances.won, ~chances.won])
    step = (chance * _BINS).astype(int)
    return [
        {"chance": chance[step == own].mean(), "won": won[step == own].mean(), "seconds": int(np.sum(step == own))}
        for own in np.unique(step)
    ]


def _of_the_model(chances: Chances | None) -> str:
    if chances is None:
        return f"There is too little to tell the chance of winning: it takes {LEAST_ROUNDS} decided rounds."
    score = f"its log loss is {chances.log_loss:.3f}, where a coin's is {COIN:.3f}"
    scored = f"Each {chances.held_out} was scored by a fit that never saw it: {score}."
    if chances.log_loss < COIN:
        return f"The chance of winning follows who is alive, what they carry, the objective and the clock. {scored}"
    return f"The chance of winning could not be told better than by a coin, so it is not drawn. {scored}"
