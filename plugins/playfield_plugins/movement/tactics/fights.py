"""Where deaths happen, from where, by what, and who wins from there. Victim and killer each have their own place."""

from collections import Counter, defaultdict

from playfield import Result
from playfield_plugins.movement.columns import REAL, TEXT, WHOLE
from playfield_plugins.movement.play.play import NO_TEAM, Play, team_name
from playfield_plugins.movement.tactics.strongholds import strongholds
from playfield_plugins.movement.tactics.tmp import table_of
from playfield_plugins.numerics.rows import Row

_IN_SIGHT_SECONDS = 0.5


def fights(play: Play) -> Result:
    deaths = [_located(play, event) for event in play.events if event["event"] == "death"]
    if not deaths:
        return Result(findings=["Fights are left out: no deaths were recorded."])
    by_area = defaultdict(list)
    for death in deaths:
        by_area[death["region"]].append(death)
    unplaced = len(by_area.pop(None, ()))
    results = _results(deaths)
    areas = sorted((_summary(area, own, results) for area, own in by_area.items()), key=lambda row: -row["deaths"])
    findings = [
        f"No {play.area_kind} saw more deaths than {row['region']}: {row['deaths']:,} of everybody's {len(deaths):,}"
        + (f"; {unplaced:,} have no position." if unplaced else ".")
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
    """With the killer's side and, if in sight, place. Killing oneself has no killer."""
    killer = death["killer"] if death["killer"] != death["player"] else None
    row = death | {
        "region": death["area"],
        "side": death["player"] if death["team"] in (None, NO_TEAM) else team_name(death["team"]),
        "killer": killer,
        "killer_region": None,
        "killer_side": killer,
    }
    if (sample := play.last_seen(death["recording"], killer, death["time"], _IN_SIGHT_SECONDS)) is not None:
        row |= {"killer_region": play.area[sample], "killer_side": play.side(sample)}
        row |= {f"killer_{axis}": value for axis, value in zip("xyz", play.position[sample].tolist(), strict=True)}
    elif own := play.tracks.get(death["recording"], {}).get(killer or ""):
        row["killer_side"] = play.side(min(own.start + play.time[own].searchsorted(death["time"]), own.stop - 1))
    return row


def _results(deaths: list[Row]) -> list[Row]:
    """Each side's kills and deaths, by where its own player stood. Killing a team-mate is no kill."""
    by_rivals = (death for death in deaths if death["killer_side"] != death["side"])
    kills = Counter((death["killer_region"], death["killer_side"]) for death in by_rivals if death["killer_region"])
    losses = Counter((death["region"], death["side"]) for death in deaths if death["region"] and death["side"])
    return [
        {"region": area, "player": side, "kills": kills[area, side], "deaths": losses[area, side]}
        for area, side in sorted({*kills, *losses})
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
