"""What the words in an event column, or in a file's name, stand for."""

from collections.abc import Callable, Collection
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield_plugins.formats.positions.vocabulary import words_in
from playfield_plugins.numerics.arrays import Flags

_FILLERS = {"on", "log", "event", "evt", "player", "character", "hero", "user", "pawn", "champion", "was", "is", "has"}
_NOTHING = {"", "none", "null", "na", "n a", "nan", "0"}
_MOVEMENT = {
    *("position", "positions", "pos", "location", "move", "moved", "moving", "movement", "tick", "sample", "heartbeat"),
    *("track", "tracking", "path", "transform", "snapshot", "frame", "walk", "walking", "run", "running", "idle"),
}
_POSITION = {"position", "positions", "pos", "location", "sample", "heartbeat", "transform", "snapshot"}
_ENEMIES = {"enemy", "enemies", "npc", "monster", "mob", "boss", "zombie", "minion", "creep"}
_ROUND_END = {"round end", "round ended", "roundend", "round over", "round won"}
_BESIDE_MOVEMENT = {"update", "updated", "changed", "bot", "data", "periodic", "enemy", "npc"}
_DEATH = {"death", "deaths", "died", "die", "dies", "dead", "killed", "eliminated", "ko", "tod", "mort", "muerte"}
_CAUSES = {"fall", "falling", "lava", "water", "fire", "spike", "spikes", "trap", "pit", "void", "hazard"}
_PICKUP = {"pickup", "pickups", "pick up", "picked up", "pickedup", "collect", "collected", "loot", "looted"}
_KILL = {"kill", "kills", "frag", "frags", "elimination"}
_FILES = {"deaths": "death", "death": "death", "kills": "kill", "pickups": "pickup", "damages": "damage"}
_FILES |= {"damage": "damage", "shots": "shot", "hurt": "damage", "events": "event"}
OF_FILES = {*_FILES, *_MOVEMENT, "event", "ticks", "tracks", "samples", "paths", "player", "log", "telemetry"}
"""The words in which the names of one playtest's files differ."""


def _telling(spelling: str | None) -> list[str]:
    return [word for word in words_in(spelling or "") if word not in _FILLERS]


@lru_cache(maxsize=1 << 12)
def is_movement(spelling: str | None) -> bool:
    """Whether a row so marked is just a sample of a track."""
    words = _telling(spelling)
    rest = set(words) - _BESIDE_MOVEMENT
    if words_in(spelling or "") == ["event"]:
        return False
    return " ".join(words) in _NOTHING or words == ["update"] or bool(rest and rest <= _MOVEMENT)


def is_surely_a_position(spelling: str) -> bool:
    """Unlike `Move` or `Run`, which may as well be things that a player does now and then."""
    return is_movement(spelling) and not _POSITION.isdisjoint(words_in(spelling))


def may_be_a_death(spelling: str) -> bool:
    """Such as `HunterDied`. An enemy's death plainly is not the player's."""
    words = set(words_in(spelling))
    return not words.isdisjoint(_DEATH) and words.isdisjoint(_ENEMIES)


def kind_of(spelling: str, has_victim: bool = False, deaths: Collection[str] = ()) -> str:
    """`death`, `pickup`, `round_end`, or the user's own name in lower case. An enemy's death is not the player's."""
    words = _telling(spelling)
    if " ".join(words) in _ROUND_END:
        return "round_end"
    if words[:1] == ["bot"] and _DEATH.intersection(words[1:2]):  # by a bot, or as one
        words = words[1:]
    first, rest = "".join(words[:1]), words[1:]
    if spelling.casefold() in map(str.casefold, deaths) or (has_victim and first in _KILL and not rest):
        return "death"
    if first in _DEATH and (not rest or rest[0] in ("by", "from", *_CAUSES)):
        return "death"
    if first in _CAUSES and rest == ["death"]:
        return "death"
    text = " ".join(word for word in words if word != "item")
    return "pickup" if text in _PICKUP or {"pickup", "collected"} & {first, *rest[-1:]} else spelling.lower()


def kind_in_name(file_name: str) -> str | None:
    return next((_FILES[word] for word in words_in(file_name) if word in _FILES), None)


def where_kind(spellings: pa.Array | pa.ChunkedArray, test: Callable[[str], bool]) -> Flags:
    """An empty cell is tested as empty text."""
    filled = spellings.fill_null("")
    passing = [spelling for spelling in pc.unique(filled).to_pylist() if test(spelling)]
    return np.asarray(pc.is_in(filled, pa.array(passing, pa.string())))
