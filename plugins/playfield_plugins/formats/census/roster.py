"""Blizzard's guild rosters: every member, active or not. Classes and races stay as Blizzard's numbers."""

import json
import math
import re
from datetime import date, datetime
from typing import Any

from playfield import Batch, Recording
from playfield.tables import Rejects, parse_time, whole_text
from playfield_plugins.formats.census.rows import Observation, batch_of, is_level

_EARLIEST_MS, _LATEST_MS = 1.07e12, 4.1e12  # about 2004 and 2100


def read_roster(recording: Recording, encoding: str | None, when: datetime | date | None) -> Batch:
    text, warnings = whole_text(recording, encoding)
    try:
        roster = json.loads(text)
    except json.JSONDecodeError as error:
        raise recording.error(f"line {error.lineno}, column {error.colno}: {error.msg.lower()}") from None
    except (RecursionError, ValueError):
        raise recording.error("the JSON is nested too deeply or has too long a number") from None
    if not isinstance(roster.get("members"), list):
        raise recording.error("the guild was fetched without its members; request it with fields=members")
    if "guild" in roster:
        guild, realm = _text(roster, "guild", "name"), _text(roster, "guild", "realm", "slug")
        faction = _text(roster, "guild", "faction", "type")
    else:
        guild, realm = _text(roster, "name"), _text(roster, "realm")
        faction = {"0": "ALLIANCE", "1": "HORDE"}.get(_text(roster, "side") or "")
    if not guild:
        raise recording.error("the roster does not name its guild")
    link = re.search(r"//(\w\w)\.api\.|namespace=[\w-]*-(\w\w)\b", _text(roster, "_links", "self", "href") or "")
    region = (link[1] or link[2]).upper() if link else None
    stated, seconds = roster.get("lastModified"), parse_time(when.isoformat()) if when else math.nan
    if isinstance(stated, int | float) and _EARLIEST_MS <= stated <= _LATEST_MS:
        seconds = stated / 1000
    elif stated is not None:
        warnings.append(f"its lastModified, {str(stated)[:40]!r}, is no time in milliseconds since the game came out.")

    rows, rejects = [], Rejects("member")
    for number, member in enumerate(roster["members"], 1):
        who = member.get("character") if isinstance(member, dict) else None
        if not isinstance(who, dict) or not is_level(who.get("level")):
            rejects.add("without a level", [number])
            continue
        kinds = (_text(who, f"playable_{kind}", "id") or _text(who, kind) for kind in ("class", "race"))
        person = (_text(who, "name"), int(who["level"]), next(kinds), next(kinds))
        rows.append(Observation(seconds, region, realm, faction, *person, guild, "roster"))
    if math.isnan(seconds):
        warnings.append("does not say when it was taken. To place it in time, use --set roster_time=YYYY-MM-DD.")
    return batch_of(rows, warnings, rejects, may_overlap=True)


def _text(value: Any, *keys: str) -> str | None:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    if isinstance(value, dict):  # a name in every language
        value = value.get("en_US") or next(iter(value.values()), None)
    return None if value is None else str(value)
