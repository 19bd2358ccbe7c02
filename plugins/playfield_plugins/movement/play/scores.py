"""The score, kept by those who play together rather than by the side that they happen to be on."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from playfield_plugins.movement.play.events import OF_THE_MATCH
from playfield_plugins.numerics.rows import Row

NO_TEAM = "free"
_TEXTS = dict.fromkeys(("recording", "player", "team", "squad"), pa.string())
_SCORES = pa.schema(
    _TEXTS | {"time": pa.float64(), "clock": pa.float64(), "round": pa.int32(), "warmup": pa.bool_()}
    | {"value": pa.float64()}
)  # fmt: skip
_SQUADS = pa.schema(dict.fromkeys(("recording", "player", "squad"), pa.string()))


def score_tables(events: pa.Table, lives: pa.Table) -> dict[str, pa.Table]:
    """`scores` has each change of a score. `squads` has the players of recordings in which the sides swap."""
    of_the_match = _by_recording(events.filter(pc.field("event").isin(OF_THE_MATCH)))
    if not of_the_match:
        return {}
    lives_by_recording = _by_recording(lives.filter(pc.field("team") != NO_TEAM))
    scores, squads = list[Row](), list[Row]()
    for recording, own in of_the_match.items():
        announced = [event for event in own if event["event"] == "score"]
        changes = announced or [event | {"player": None} for event in own if event["team"] and not event["warmup"]]
        holders, squad_of = _squads(changes, lives_by_recording.get(recording, []))
        changes = [event | {"squad": holder} for event, holder in zip(changes, holders, strict=True)]
        scores += changes if announced else _counted(changes)
        squads += [{"recording": recording, "player": player, "squad": squad} for player, squad in squad_of.items()]
    return {"scores": pa.Table.from_pylist(scores, _SCORES), "squads": pa.Table.from_pylist(squads, _SQUADS)}


def _by_recording(rows: pa.Table) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in rows.sort_by([("recording", "ascending"), ("time", "ascending")]).to_pylist():
        found[row["recording"]].append(row)
    return found


def _counted(round_ends: Sequence[Row]) -> list[Row]:
    """With each winner's rounds so far as `value`, which is unknown if the first rounds are missing."""
    is_known = not round_ends or round_ends[0].get("round") in (None, 0, 1)
    won: Counter[str] = Counter()
    scores = []
    for event in round_ends:
        winner = event["squad"] or event["team"]
        won[winner] += 1
        scores.append(event | {"value": won[winner] if is_known else None})
    return scores


def _squads(changes: Sequence[Row], lives: Sequence[Row]) -> tuple[list[str | None], dict[str, str]]:
    """The squad on each change's side, and each player's. A squad is where most of its players are."""
    waiting = list(reversed(lives))
    latest: dict[str, Row] = {}
    began_as: dict[str, str] = {}
    holders: list[str | None] = []
    have_swapped = False
    for change in changes:
        while waiting and waiting[-1]["time"] < change["time"]:
            life = waiting.pop()
            latest[life["player"]] = life
        on_side = _on_each_side(latest, began_as)
        if not change["warmup"]:
            have_swapped |= any(side != first for side, first in on_side.items())
            began_as = {player: on_side[life["team"]] for player, life in latest.items()} | began_as
        holders.append(None if change["player"] else on_side.get(change["team"], change["team"]))
    if not have_swapped:
        return [None] * len(changes), {}
    names = _names(latest, began_as)
    return [names.get(holder or "") for holder in holders], {player: names[side] for player, side in began_as.items()}


def _on_each_side(latest: dict[str, Row], began_as: dict[str, str]) -> dict[str, str]:
    """For each side, the side on which most of its present players began."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for player, life in latest.items():
        votes[life["team"]].update([began_as[player]] if player in began_as else [])
    on_side = {
        side: max(own, key=lambda first: (own[first], first == side), default=side) for side, own in votes.items()
    }
    is_an_exchange = sorted(on_side.values()) == sorted(on_side)
    return on_side if is_an_exchange else {side: side for side in votes}


def _names(latest: dict[str, Row], began_as: dict[str, str]) -> dict[str, str]:
    """By the side on which each squad began: its name in the log, if all its players agree on one."""
    logged = defaultdict(set)
    for player, side in began_as.items():
        logged[side].add(latest[player].get("squad"))
    names = {side: own.pop() if len(own) == 1 else None for side, own in logged.items()}
    are_usable = all(names.values()) and len(set(names.values())) == len(names)
    return {side: str(name) if are_usable else f"the team that began as {side}" for side, name in names.items()}
