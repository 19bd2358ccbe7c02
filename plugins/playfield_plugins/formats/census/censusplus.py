"""CensusPlus saves. Each holds only the latest sighting of each character."""

import math
import re
from collections.abc import Iterator
from typing import Any

from playfield import Batch, Recording
from playfield.tables import Rejects, parse_time
from playfield.words import counted
from playfield_plugins.formats.census.lua import LuaTable, line_at
from playfield_plugins.formats.census.rows import Observation, batch_of, is_level, read_lua

_DAY = re.compile(r"\d{4}-\d\d?-\d\d?")
_WHERE = "WTF/Account/<account>/SavedVariables/CensusPlus.lua (or CensusPlusClassic.lua)"


def read_save(recording: Recording, encoding: str | None, rosters: bool) -> Batch:
    variables, text, warnings = read_lua(recording, encoding)
    database = variables.get("CensusPlus_Database")
    if not variables:
        raise recording.error("the file is empty")
    if not isinstance(database, LuaTable):
        others = f"the saved variables of another add-on ({next(iter(variables))!r}) and no CensusPlus_Database"
        held = "one character's settings" if "CensusPlus_PerCharInfo" in variables else others
        raise recording.error(f"holds {held}, not a census. The census is in {_WHERE}, above the realms' folders")
    info = found if isinstance(found := database.get("Info"), LuaTable) else LuaTable()
    regions = (str(info.get(key)) for key in ("LoginServer", "Locale"))  # the first may be a host name
    region = next((name for name in regions if re.fullmatch("[A-Z]{2}", name)), None)

    rows, bad_offsets, undated_offsets = [], [], []
    for row, offset in _members(database, region) if rosters else _sightings(database, region):
        if row:
            rows.append(row)
            undated_offsets += [offset] * math.isnan(row.seconds)
        else:
            bad_offsets.append(offset)
    rejects = Rejects()
    rejects.add("without a level, or in no known layout", list(_lines(text, bad_offsets)))
    if undated_offsets:
        warnings.append(
            f"has {counted(len(undated_offsets), 'observation')} whose date is missing, unreadable or could mean two "
            f"days, the first on line {line_at(text, min(undated_offsets))}. They are kept without a time."
        )
    if not rows:
        members = 0 if rosters else sum(1 for member, _ in _members(database, region) if member)
        hint = f" It has a roster of {members} members, which --set rosters=true reads." if members else ""
        warnings.append(f"holds no observations.{hint}")
    return batch_of(rows, warnings, rejects, may_overlap=True)


def _lines(text: str, offsets: list[int]) -> Iterator[int]:
    line, at = 1, 0
    for offset in sorted(offsets):
        line, at = line + text.count("\n", at, offset), offset
        yield line


def _branches(table: Any, depth: int, offset: int = 0) -> Iterator[tuple[tuple[str, ...], Any, int]]:
    """The keys that lead `depth` levels down, what is there, and where. What ends early has fewer keys."""
    if depth == 0 or not isinstance(table, LuaTable):
        yield (), table, getattr(table, "offset", offset)
        return
    for key, inner in table.items():
        for keys, value, place in _branches(inner, depth - 1, table.offset):
            yield (str(key), *keys), value, place


def _sightings(database: LuaTable, region: str | None) -> Iterator[tuple[Observation | None, int]]:
    for keys, entry, offset in _branches(database.get("Servers", LuaTable()), 5):
        if not isinstance(entry, LuaTable) or not is_level(entry.get(1)) or not _is_guild(entry):
            yield None, offset
            continue
        realm, faction, race, character_class, name = keys
        guild, third = str(entry.get(2, "")), str(entry.get(3, ""))
        own_region, realm = _place(realm, region)
        if "&" in third or third == "NA":  # layout A: a date as the player typed it, then the time
            seconds = parse_time(third.replace("&", " "))
        elif _DAY.fullmatch(third):  # layouts B and C
            seconds = parse_time(third)
        elif _DAY.fullmatch(str(entry.get(4))) and isinstance(entry.get(3, ""), str):
            seconds = parse_time(entry[4])  # layout D: on connected realms, the guild's own realm comes first
            own_region, realm = _place(third, own_region) if guild and third else (own_region, realm)
        else:
            seconds = math.nan
        seen = (seconds, own_region, realm, faction, name, int(entry[1]), character_class, race)
        yield Observation(*seen, guild or None, "last sighting"), offset


def _is_guild(entry: LuaTable) -> bool:
    """Whether the second slot can be the guild. Were it left out, the date would move up into it."""
    guild = entry.get(2, "")
    return isinstance(guild, str) and not _DAY.fullmatch(guild)


def _members(database: LuaTable, region: str | None) -> Iterator[tuple[Observation | None, int]]:
    for keys, roster, _ in _branches(database.get("Guilds", LuaTable()), 3):
        if isinstance(roster, LuaTable):
            realm, faction, guild = keys
            about = roster.get("GuildInfo")
            seconds = parse_time(str(about.get("Update")), "month-first") if isinstance(about, dict) else math.nan
            for names, member, offset in _branches(roster.get("Members", roster), 1):
                if isinstance(member, LuaTable) and is_level(member.get("Level")):
                    who = (
                        *_place(realm, region),
                        faction,
                        names[0],
                        int(member["Level"]),
                        str(member.get("Class", "")) or None,
                    )
                    yield Observation(seconds, *who, None, guild, "roster"), offset
                elif names and names[0] != "GuildInfo":
                    yield None, offset


def _place(key: str, region: str | None) -> tuple[str | None, str]:
    return ("EU", key[3:]) if key.startswith("EU-") else (region, re.sub(r"^\d+_", "", key))
