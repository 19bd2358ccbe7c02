"""The game types in which an entity of a Quake III level exists, by the rules of the games' `g_spawn.c`."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_QUAKE_LIVE = 47  # the version of its levels
_CONDITIONS = ("gametype", "!gametype", "not_gametype", "notsingle", "notfree", "notteam", "notq3a")
_TEAM_FLAGS = ("team_ctf_redflag", "team_ctf_blueflag")


class _GameType(NamedTuple):
    name: str
    """As in the tracks of a demo."""
    has_teams: bool
    word: str = ""
    """What Quake III and OpenArena look for, anywhere in a list. A mod's type has that of the one it is most like."""
    live_words: str = ""
    """The whole words by which Quake Live's levels have named it over the years."""


_GAME_TYPES = [
    _GameType("free for all", False, "ffa", "ffa 0"),
    _GameType("duel", False, "tournament", "duel tournament 1"),
    _GameType("single player", False, "single"),
    _GameType("race", False, live_words="race 2"),
    _GameType("last man standing", False, "lms"),
    _GameType("possession", False, "pos"),
    _GameType("HoonyMode", False, "tournament"),
    _GameType("DeFRaG run", False, "ffa"),
    _GameType("team deathmatch", True, "team", "tdm team 3"),
    _GameType("2v2 team deathmatch", True, "team"),
    _GameType("clan arena", True, "team", "ca 4"),
    _GameType("freeze tag", True, "team", "ft 9"),
    _GameType("capture the flag", True, "ctf", "ctf 5"),
    _GameType("capture the flag elimination", True, "ctf"),
    _GameType("capture strike", True, "ctf"),
    _GameType("not team fortress", True, "ctf"),
    _GameType("one flag", True, "oneflag", "1f oneflag 6"),
    _GameType("overload", True, "obelisk", "ob obelisk overload 7"),
    _GameType("harvester", True, "harvester", "har harvester 8"),
    _GameType("elimination", True, "elimination"),
    _GameType("double domination", True, "dd"),
    _GameType("domination", True, "dom", "dom"),
    _GameType("attack and defend", True, live_words="ad"),
    _GameType("red rover", True, live_words="rr"),
]
ALL_GAME_TYPES = [game_type.name for game_type in _GAME_TYPES]


def game_types_of(entity: Mapping[str, str], version: int) -> list[str]:
    if entity.keys().isdisjoint(_CONDITIONS):
        return ALL_GAME_TYPES
    exists = _exists_in_quake_live if version == _QUAKE_LIVE else _exists_in_quake3
    return [game_type.name for game_type in _GAME_TYPES if exists(entity, game_type)]


def _exists_in_quake3(entity: Mapping[str, str], game_type: _GameType) -> bool:
    """`!gametype` is OpenArena's. `notq3a` marks what is there for the mission pack alone."""
    if not game_type.word:  # a type that only Quake Live has, which can load these levels too
        return _exists_in_quake_live(entity, game_type)
    if _is_switched_off(entity, game_type) or _is_set(entity, "notq3a"):
        return False
    if game_type.word in entity.get("!gametype", ""):
        return False
    return "gametype" not in entity or game_type.word in entity["gametype"]


def _exists_in_quake_live(entity: Mapping[str, str], game_type: _GameType) -> bool:
    def is_listed(key: str) -> bool:
        listed = re.findall(r"\w+", entity.get(key, "").lower())
        return any(word in listed for word in game_type.live_words.split())

    if game_type.name == "attack and defend" and entity.get("classname", "").lower() in _TEAM_FLAGS:
        return True
    if _is_switched_off(entity, game_type) or is_listed("not_gametype"):
        return False
    return "gametype" not in entity or is_listed("gametype")


def _is_switched_off(entity: Mapping[str, str], game_type: _GameType) -> bool:
    if entity.get("classname", "").lower() == "target_location":
        return False  # only team games show names, so these are switched off elsewhere; the place is still so called
    if game_type.name == "single player" and _is_set(entity, "notsingle"):
        return True
    return _is_set(entity, "notteam" if game_type.has_teams else "notfree")


def _is_set(entity: Mapping[str, str], key: str) -> bool:
    """The game reads the whole number at the value's start, so `true` is 0."""
    return re.match(r"\s*[-+]?0*[1-9]", entity.get(key, "")) is not None
