"""Where deaths happen, from where, by what, and who wins there."""

from collections import Counter, defaultdict

import numpy as np

from playfield import Result
from playfield_plugins.movement.tactics.play import NO_TEAM, REAL, TEXT, WHOLE, Play, table_of, team_name
from playfield_plugins.movement.tactics.strongholds import strongholds
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.rows import Row

_IN_SIGHT_SECONDS, _LONGEST_FALL = 0.5, 8
_MOST_LANDMARKS = 5000


def fights(play: Play) -> Result:
    deaths = [_located(play, death) for own in play.events_of("death").values() for death in own]
    if not deaths:
        return Result(findings=["Fights are left out: no deaths were recorded."])
    _place_the_unseen(play, [death for death in deaths if not death["region"] and death["x"] is not None])
    by_area = defaultdict(list)
    for death in deaths:
        by_area[death["region"]].append(death)
    unplaced = len(by_area.pop(None, ()))
    results = [row for area, own in by_area.items() for row in _results(area, own)]
    areas = sorted((_summary(area, own, results) for area, own in by_area.items()), key=lambda row: -row["deaths"])
    findings = [
        f"No {play.area_kind} saw more deaths than {row['region']}: {row['deaths']:,} of everybody's {len(deaths):,}"
        + (f"; {unplaced:,} happened out of sight." if unplaced else ".")
        for row in areas[:1]
    ]
    if not any(death["killer"] for death in deaths):
        findings.append("Who killed whom, and from where, is left out: no death names another player as its killer.")
    findings += strongholds(deaths)
    each = {"recording": TEXT, "time": REAL, "clock": REAL, "player": TEXT, "killer": TEXT, "cause": TEXT}
    each |= {"region": TEXT, "killer_region": TEXT}
    each |= dict.fromkeys(("x", "y", "z", "killer_x", "killer_y", "killer_z"), REAL)
    summary = {"region": TEXT, "deaths": WHOLE, "cause": TEXT, "by_cause": WHOLE, "killer_region": TEXT}
    return Result(
        tables={
            "fight_regions": table_of(areas, **summary, from_there=WHOLE, player=TEXT, kills=WHOLE, losses=WHOLE),
            "fight_results": table_of(results, region=TEXT, player=TEXT, kills=WHOLE, deaths=WHOLE),
        },
        bulk={"fights": table_of(deaths, **each)},
        findings=findings,
    )


def _located(play: Play, death: Row) -> Row:
    """A fall counts where it began. Killing oneself has no killer."""
    killer = death["killer"] if death["killer"] != death["player"] else None
    row = death | {
        "killer": killer,
        "region": None,
        "killer_region": None,
        "side": death["player"],
        "killer_side": killer,
    }
    if death["team"] not in (None, NO_TEAM):
        row["side"] = team_name(death["team"])
    fell = death["cause"] == "trigger_hurt"
    for prefix, player in (("", death["player"]), ("killer_", killer)):
        patience = _LONGEST_FALL if fell and not prefix else _IN_SIGHT_SECONDS
        if (sample := play.last_seen(death["recording"], player, death["time"], patience)) is not None:
            row |= {f"{prefix}region": play.area[sample], f"{prefix}side": play.side(sample)}
            row |= {prefix + axis: value for axis, value in zip("xyz", play.position[sample].tolist(), strict=True)}
        elif own := play.tracks[death["recording"]].get(player or ""):
            row[f"{prefix}side"] = play.side(min(own.start + play.time[own].searchsorted(death["time"]), own.stop - 1))
    if play.area_kind == "place" and death["place"] and not fell:
        row["region"] = death["place"]
    return row


def _place_the_unseen(play: Play, deaths: list[Row]) -> None:
    """By the area of the nearest play."""
    if deaths:
        stride = len(play.time) // _MOST_LANDMARKS + 1
        positions = np.array([[death[axis] for axis in "xyz"] for death in deaths], float)
        for death, near in zip(deaths, nearest(positions, play.position[::stride].copy()), strict=True):
            death["region"] = play.area[near * stride]


def _results(area: str, deaths: list[Row]) -> list[Row]:
    """Each side's kills and deaths among those who died here. Killing a team-mate is no kill."""
    kills = Counter(death["killer_side"] for death in deaths if death["killer_side"] not in (None, death["side"]))
    losses = Counter(death["side"] for death in deaths if death["side"])
    return [
        {"region": area, "player": side, "kills": kills[side], "deaths": losses[side]}
        for side in sorted({*kills, *losses})
    ]


def _summary(area: str, deaths: list[Row], results: list[Row]) -> Row:
    row: Row = {"region": area, "deaths": len(deaths)}
    for column, count in (("cause", "by_cause"), ("killer_region", "from_there")):
        for value, times in Counter(death[column] for death in deaths if death[column]).most_common(1):
            row |= {column: value, count: times}
    winners = [result for result in results if result["region"] == area and result["kills"] > result["deaths"]]
    if best := max(winners, key=lambda result: result["kills"] - result["deaths"], default=None):
        row |= {"player": best["player"], "kills": best["kills"], "losses": best["deaths"]}
    return row
