"""Who took the major items, how soon after they came back, and whether anybody had them to themselves."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
from scipy.special import betainc

from playfield import Finding, Result
from playfield.words import listed
from playfield_plugins.movement.columns import FLAG, REAL, TEXT, WHOLE
from playfield_plugins.movement.play.play import Play
from playfield_plugins.movement.play.stoppages import seconds_stopped
from playfield_plugins.movement.tactics.tmp import table_of
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.rows import Row

_MAJOR = {
    "armor_red": "red armour",
    "health_mega": "mega health",
    "armor_yellow": "yellow armour",
    "armor_green": "green armour",
    "quad_damage": "quad damage",
    "battle_suit": "battle suit",
}
_QUAKES_MINOR = ("weapon_", "ammo_", "health_", "armor_", "flag_")
_MOST_OTHER_ITEMS = 8
_UNSEEN_SECONDS, _DYING_SECONDS, _DEAD_SECONDS = 1.0, 8.0, 15.0
_SAME_SPOT, _LEAST_GAPS = 0.6, 4  # seconds of running; gaps between pickups that a respawn time rests on
_TIMERS = {"health_mega": 35, "quad_damage": 120, "battle_suit": 120} | {item: 25 for item in _MAJOR if "armor" in item}
_LATEST_SECONDS, _LEAST_PROMPT = 5, 3
_LEVEL = 0.02


def item_control(play: Play) -> Result:
    everything = [event for own in play.events_of("pickup").values() for event in own if event["item"]]
    items = _major_items(Counter(event["item"] for event in everything))
    pickups = [
        event | {"name": items[event["item"]]} for event in everything if event["item"] in items and event["player"]
    ]
    if not pickups:
        return Result(findings=["Item control is left out: no pickups of major items were recorded."])
    complete = _always_in_sight(play)
    for pickup in pickups:
        complete[pickup["recording"]].setdefault(pickup["player"], False)
    by_item = defaultdict(list)
    for pickup in pickups:
        by_item[pickup["recording"], pickup["item"]].append(pickup)
    for (recording, _), own in by_item.items():
        _add_waits(own, _SAME_SPOT * play.speed, all(complete[recording].values()))
    rows = _totals(pickups, items, complete)
    totals = {"player": TEXT, "item": TEXT, "name": TEXT, "pickups": WHOLE, "complete": FLAG, "wait": REAL}
    each = {"recording": TEXT, "time": REAL, "clock": REAL, "player": TEXT, "item": TEXT, "respawn": REAL, "wait": REAL}
    return Result(
        tables={"item_control": table_of(rows, **totals)},
        bulk={"item_pickups": table_of(pickups, **each)},
        findings=[*_findings(play, pickups, complete), *_leaders(rows)],
    )


def _major_items(counts: Counter[str]) -> dict[str, str]:
    """With their names. Of a game that is not known, the commonest."""
    others = [item for item, _ in counts.most_common() if not item.startswith(_QUAKES_MINOR)][:_MOST_OTHER_ITEMS]
    return {item: name for item, name in _MAJOR.items() if item in counts} or {item: item for item in others}


def _always_in_sight(play: Play) -> dict[str, dict[str, bool]]:
    """By recording and player: followed throughout, or missing from the tracks only while dead."""
    deaths, complete = play.events_of("death"), defaultdict[str, dict[str, bool]](dict)
    for recording, tracks in play.tracks.items():
        samples = play.samples_of(recording)
        is_steady = play.followed[samples].all() or sum(play.followed[own].any() for own in tracks.values()) == 1
        for player, own in tracks.items():
            if is_steady and play.followed[own].all():
                complete[recording][player] = True
                continue
            died = [death["time"] for death in deaths.get(recording, ()) if death["player"] == player]
            time, starts = play.time[own], play.starts[own]
            lost = [play.time[samples].min(), *time[np.roll(starts, -1)]]
            unseen = 0.0
            for start, end in zip(lost, [*time[starts], play.time[samples].max()], strict=True):
                away = end - start - sum(seconds_stopped(spans, recording, start, end) for spans in play.stoppages)
                has_died = any(-_UNSEEN_SECONDS <= death - start <= _DYING_SECONDS for death in died)
                if not (has_died and (away <= _DEAD_SECONDS or play.stage_seconds)):
                    unseen += away
            complete[recording][player] = bool(unseen <= _UNSEEN_SECONDS)
    return complete


def _add_waits(pickups: list[Row], reach: float, all_seen: bool) -> None:
    """Of one item in one recording. A gap of twice its time to come back could hide a pickup by somebody unseen."""
    spots: list[list[Row]] = []
    for pickup in (pickup for pickup in pickups if pickup["x"] is not None):
        near = (spot for spot in spots if np.linalg.norm([spot[0][axis] - pickup[axis] for axis in "xyz"]) <= reach)
        if (spot := next(near, None)) is None:
            spots.append([pickup])
        else:
            spot.append(pickup)
    by = "clock" if all(pickup["clock"] is not None for pickup in pickups) else "time"
    gaps = [(later, later[by] - earlier[by]) for spot in spots for earlier, later in pairwise(spot)]
    if (respawn := _respawn(pickups[0]["item"], sorted(gap for _, gap in gaps))) is None:
        return
    for pickup, gap in gaps:
        pickup |= {"respawn": respawn, "wait": max(gap - respawn, 0) if all_seen or gap < 2 * respawn else None}


def _respawn(item: str, gaps: list[float]) -> float | None:
    """Quake's usual time, if the shortest gap bears it out; else that gap, if several others are hardly longer.

    Servers change the times, and some items are on no timer at all.
    """
    if len(gaps) < _LEAST_GAPS:
        return None
    if item in _TIMERS and -0.5 <= gaps[0] - _TIMERS[item] <= _LATEST_SECONDS:
        return _TIMERS[item]
    is_timed = gaps[0] >= _LATEST_SECONDS and gaps[max(_LEAST_PROMPT, len(gaps) // 5) - 1] - gaps[0] <= 1
    return float(int(gaps[0] + 0.1)) if is_timed else None


def _totals(pickups: list[Row], items: dict[str, str], complete: dict[str, dict[str, bool]]) -> list[Row]:
    taken, always = defaultdict(list), dict[str, bool]()
    for pickup in pickups:
        taken[pickup["player"], pickup["item"]].append(pickup.get("wait"))
    for players in complete.values():
        always |= {player: seen and always.get(player, True) for player, seen in players.items()}
    rows = []
    for item, name in items.items():
        for player in sorted(always):
            waits = [wait for wait in taken[player, item] if wait is not None]
            counts = {"pickups": len(taken[player, item]), "wait": float(np.median(waits)) if waits else None}
            rows.append({"player": player, "item": item, "name": name, "complete": always[player]} | counts)
    return rows


def _leaders(totals: list[Row]) -> list[str]:
    """Of the first major item, and only of those whose counts are complete."""
    own = [row for row in totals if row["item"] == totals[0]["item"] and row["complete"] and row["pickups"]]
    counts = [f"{row['pickups']:,} by {row['player']}" for row in sorted(own, key=lambda row: -row["pickups"])]
    return [f"Pickups of the {own[0]['name']}, among players always in sight: {listed(counts, 4)}."] if own else []


def _findings(play: Play, pickups: list[Row], complete: dict[str, dict[str, bool]]) -> list[Finding]:
    """Only recordings in which everybody was always in sight count, since a share needs the rivals' pickups too."""
    contests = defaultdict[tuple[str, str], list[tuple[bool, float]]](list)
    for pickup in (pickup for pickup in pickups if all(complete[pickup["recording"]].values())):
        sides = _sides_present(play, pickup)
        rivals = sorted(set(sides.values()))
        for side in rivals if len(rivals) > 1 else ():
            contests[side, pickup["name"]].append((side == sides[pickup["player"]], 1 / len(rivals)))
    unseen = sorted({player for own in complete.values() for player, seen in own.items() if not seen})
    if not contests:
        why = (
            f"{listed(unseen, 4)} {'was' if len(unseen) == 1 else 'were'} not always in sight, so those counts are "
            "incomplete. A recording made by the server would settle it"
            if unseen
            else "nobody had a rival. It takes a recording of players who compete"
        )
        return [Finding(f"Who controlled the items cannot be told: {why}.", "item_control", False, "Not tested.")]
    against = (
        f"Held against an even chance for each side, allowing for streaks and for the {len(contests)} shares tried"
    )
    claims = []
    for (side, name), own in contests.items():
        won, chances = (np.array(values) for values in zip(*own, strict=True))
        if (p_value := _p_value(won, chances) * len(contests)) <= _LEVEL:
            sentence = f"The {name} was controlled by {side}, with {won.sum()} of {len(won)} pickups."
            evidence = f"{against}: {chances.sum():.1f} expected, p = {p_value:.2g}."
            claims.append(Finding(sentence, "item_control", True, evidence))
    sentence = "Nobody took clearly more than an even share of a major item. More matches between them would settle it."
    return claims or [Finding(sentence, "item_control", False, f"{against}.")]


def _sides_present(play: Play, pickup: Row) -> dict[str, str]:
    """By player, of those who had joined and not yet left."""
    time = pickup["time"]
    return {
        player: play.side(min(own.start + play.time[own].searchsorted(time), own.stop - 1))
        for player, own in play.tracks[pickup["recording"]].items()
        if player == pickup["player"] or play.time[own.start] <= time <= play.time[own.stop - 1]
    }


def _p_value(won: Flags, chances: Floats) -> float:
    """The binomial tail. Whoever took an item last is likelier to take it again, so streaks count for less."""
    spread = won - won.mean()
    streakiness = max(float(spread[1:] @ spread[:-1] / (spread @ spread or 1)), 0)
    weight = (1 - streakiness) / (1 + streakiness)
    return float(betainc(weight * won.sum(), weight * (~won).sum() + 1, chances.mean())) if won.any() else 1.0
