"""Each player's line in each recording."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import pyarrow as pa

from playfield_plugins.movement.columns import TEXT, WHOLE, table_of
from playfield_plugins.movement.play.rounds import Round
from playfield_plugins.numerics.rows import Row

COUNTS = ("rounds", "kills", "team_kills", "deaths", "opening_kills", "opening_deaths", "plants", "trades", "traded")
_OF_KILLERS = ("kills", "team_kills", "opening_kills", "trades", "traded")
_COLUMNS = {"recording": TEXT, "player": TEXT, "squad": TEXT} | dict.fromkeys(COUNTS, WHOLE)


def scoreboard(rounds: Sequence[Round], events: Sequence[Row]) -> pa.Table:
    """`kills` include `team_kills`. A player who changed squads has a line for each."""
    lines: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for one in rounds:
        for side in one.sides:
            for player in side.players:
                lines[one.recording, player, side.squad]["rounds"] += 1
    for event in events:
        if event["squad"]:
            lines[event["recording"], event["player"], event["squad"]].update(_for_the_player(event))
        if event["event"] == "death" and event["killer_squad"]:
            lines[event["recording"], event["killer"], event["killer_squad"]].update(_for_the_killer(event))
    rows: list[Row] = [
        {"recording": recording, "player": player, "squad": squad} | {name: counts[name] for name in COUNTS}
        for (recording, player, squad), counts in lines.items()
    ]
    rows.sort(key=lambda row: (row["recording"], row["squad"], -row["kills"], row["player"]))
    nameless = _without_killers(events)
    rows = [row | dict.fromkeys(_OF_KILLERS) if row["recording"] in nameless else row for row in rows]
    return table_of(rows, _COLUMNS)


def _without_killers(events: Sequence[Row]) -> set[str]:
    """The recordings that have deaths, but name no killer."""
    deaths = [event for event in events if event["event"] == "death"]
    return {death["recording"] for death in deaths} - {death["recording"] for death in deaths if death["killer"]}


def _for_the_player(event: Row) -> dict[str, int]:
    if event["event"] == "death":
        return {"deaths": 1, "opening_deaths": int(event["opening"]), "traded": int(event["traded"])}
    return {"plants": int(event["event"] == "plant")}


def _for_the_killer(death: Row) -> dict[str, int]:
    return {
        "kills": 1,
        "team_kills": int(death["killer_squad"] == death["squad"]),
        "opening_kills": int(death["opening"]),
        "trades": int(death["trade"]),
    }
