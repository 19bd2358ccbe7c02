"""What each squad did on one map: round by round, and usually."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from playfield import Result
from playfield.words import counted, listed, plural
from playfield_plugins.movement.columns import FLAG, POSITION, REAL, TEXT, WHOLE, table_of
from playfield_plugins.movement.scout.recording import SIDES
from playfield_plugins.movement.scout.rows import ROUND, SIDE, called, commonest, grouped_by, key_of, playing
from playfield_plugins.movement.scout.setups import SETUPS, setups_of
from playfield_plugins.numerics.rows import Row

_OF_A_SIDE = {"map": TEXT, "squad": TEXT, "team": TEXT}
_ROUNDS = SIDES | {
    "buy": TEXT,
    "setup": WHOLE,
    "opening": FLAG,
    "first_death_traded": FLAG,
    "contact_place": TEXT,
    "contact_second": REAL,
    "objective_place": TEXT,
    "objective_second": REAL,
}
_USUAL = _OF_A_SIDE | {"player": TEXT, "place": TEXT, "share": REAL, "rounds": WHOLE, **POSITION}
_MOVES = _OF_A_SIDE | {"buy": TEXT, "place": TEXT, "next_place": TEXT, "moves": WHOLE, "rounds": WHOLE, "second": REAL}
_MOST_SQUADS_TOLD = 4
_PLAYERS_TOLD = 2


def habits(rounds: Result, rules: Result, wanted: str | None, seed: int) -> Result:
    """The tables hold every squad. Only the sentences and the report are about the one that is wanted."""
    events = rounds.bulk["round_events"].to_pylist()
    spots = rounds.bulk["round_spots"].to_pylist()
    sides = _with_what_happened(rounds.bulk["round_sides"].to_pylist(), events, rules)
    spots_by_side = grouped_by(spots, "squad", "team")
    usual: list[Row] = []
    setups: list[Row] = []
    moves: list[Row] = []
    for (squad, team), own in sorted(grouped_by(sides, "squad", "team").items()):
        whose = {"map": own[0]["map"], "squad": squad, "team": team}
        own_spots = spots_by_side[squad, team]
        usual += [whose | row for row in _usual_spots(own_spots)]
        setups += [whose | row for row in setups_of(own, own_spots, seed)]
        moves += [whose | row for row in _moves(own, own_spots)]

    squads = called(wanted, {side["squad"] for side in sides})
    objective = rules.values.get("objective")
    findings = [*_results(sides, rounds.values["last_rounds"]), *_sentences(squads, sides, usual, str(objective))]
    if not squads:
        findings.append("The squad did not play on this map.")
    return Result(
        tables={
            "rounds": table_of(sides, _ROUNDS),
            "usual_spots": table_of(usual, _USUAL),
            "squad_setups": table_of(setups, _OF_A_SIDE | SETUPS),
            "squad_moves": table_of(moves, _MOVES),
        },
        values={"scouted": squads, "objective": objective, "endings": rules.values.get("endings", {})},
        findings=findings,
    )


def _with_what_happened(sides: list[Row], events: list[Row], rules: Result) -> list[Row]:
    buys = {key_of(row, *SIDE): row["buy"] for row in rules.bulk["buys"].to_pylist()} if "buys" in rules.bulk else {}
    by_round = grouped_by(events, *ROUND)
    sizes = Counter(key_of(side, *ROUND) for side in sides)
    rows = []
    for side in sides:
        happened = by_round[key_of(side, *ROUND)]
        live = [event for event in happened if event["second"] <= side["seconds"]]
        deaths = [event for event in live if event["event"] == "death"]
        row = side | {"buy": buys.get(key_of(side, *SIDE))}
        if deaths:
            row |= _first_blood(side, deaths, is_a_duel=sizes[key_of(side, *ROUND)] == 2)
        for event in live:
            if event["event"] == rules.values.get("objective") and event["squad"] == side["squad"]:
                row |= {"objective_place": event["place"] or event["item"], "objective_second": event["second"]}
        rows.append(dict.fromkeys(_ROUNDS) | row)
    return rows


def _first_blood(side: Row, deaths: Sequence[Row], is_a_duel: bool) -> Row:
    """Between two squads, one has the opening if the other lost the first player, whoever is named as the killer.

    Among more, those who had no part in it neither got nor conceded it.
    """
    squad = side["squad"]
    first = deaths[0]
    is_the_victim = first["squad"] == squad
    took_part = is_the_victim or first["killer_squad"] == squad
    row: Row = {"opening": not is_the_victim if is_a_duel or took_part else None}
    if took_part:
        row["contact_place"] = first["place"] if is_the_victim else first["killer_place"]
        row["contact_second"] = first["second"]
    own = next((death for death in deaths if death["squad"] == squad), None)
    if own and own["killer"] and side["players"] > 1:
        row["first_death_traded"] = own["traded"]
    return row


def _usual_spots(spots: Sequence[Row]) -> Iterator[Row]:
    """Each player's commonest first. `rounds` are those in which the player was seen early."""
    for (player,), own in sorted(grouped_by(spots, "player").items()):
        rounds = len(grouped_by(own, *ROUND))
        rows = []
        for (place,), there in sorted(grouped_by(own, "place").items()):
            points = np.array([key_of(spot, *"xyz") for spot in there])
            middle = there[int(np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin())]
            share = sum(spot["share"] for spot in there) / rounds
            seconds = sum(spot["seconds"] for spot in there)
            rows.append(
                middle | {"player": player, "place": place, "share": share, "rounds": rounds, "seconds": seconds}
            )
        yield from sorted(rows, key=lambda row: -row["share"])


def _moves(sides: Sequence[Row], spots: Sequence[Row]) -> Iterator[Row]:
    """From an early spot to the next place in which the player stays; for each buy, the commonest first."""
    buy_of = {key_of(side, *ROUND): side["buy"] for side in sides}
    moved = [spot | {"buy": buy_of[key_of(spot, *ROUND)]} for spot in spots if spot["next_place"]]
    rows = [
        own[0]
        | {
            "moves": len(own),
            "rounds": len(grouped_by(own, *ROUND)),
            "second": float(np.median([spot["next_second"] for spot in own])),
        }
        for own in grouped_by(moved, "buy", "place", "next_place").values()
    ]
    yield from sorted(rows, key=lambda row: (-row["rounds"], -row["moves"], row["place"], row["next_place"]))


def _results(sides: Sequence[Row], last_rounds: Mapping[str, int]) -> list[str]:
    matches = grouped_by(sides, "recording")
    if len(matches) > _MOST_SQUADS_TOLD:
        return [f"This map was played in {counted(len(matches), 'recording')}."]
    return [_result(own, last_rounds[name], names_it=len(matches) > 1) for (name,), own in matches.items()]


def final_scores(sides: Sequence[Row]) -> list[tuple[str, float]]:
    """Of one recording, the highest first."""
    last = {side["squad"]: side["score"] for side in sides if side["score"] is not None}
    return sorted(last.items(), key=lambda item: (-item[1], item[0]))


def _result(sides: Sequence[Row], last_round: int, names_it: bool) -> str:
    """Of one recording."""
    scores = final_scores(sides)
    where = f" in {sides[0]['recording']}" if names_it else ""
    if not scores:
        return f"The score{where} is not known."
    standings = listed([f"{squad} on {score:g}" for squad, score in scores])
    if sides[-1]["round"] != last_round:
        return f"Round {sides[-1]['round']}{where} ended with {standings}."
    if len(scores) == 2 and scores[0][1] > scores[1][1]:
        (leader, most), (other, fewer) = scores
        return f"{leader} ended ahead of {other}{where}, by {most:g} to {fewer:g}."
    return f"The score{where} ended with {standings}."


def _sentences(squads: Sequence[str], sides: Sequence[Row], usual: Sequence[Row], objective: str) -> Iterator[str]:
    """Plain counts, which claim nothing."""
    spots = grouped_by(usual, "squad", "team")
    for (squad, team), own in sorted(grouped_by(sides, "squad", "team").items()):
        if squad not in squads[:_MOST_SQUADS_TOLD]:
            continue
        steadiest = sorted(spots[squad, team], key=lambda row: -row["share"])
        if own[0]["whole_match"]:
            if steadiest:
                longest = max(steadiest, key=lambda row: row["seconds"])
                yield "{player} was in {place} for {share:.0%} of their time in sight.".format(**longest)
            continue
        yield " ".join([f"{playing(squad, team)} {_record(own)}.", *_early(steadiest), *_objectives(own, objective)])


def _record(sides: Sequence[Row]) -> str:
    decided = [side["won"] for side in sides if side["won"] is not None]
    if not decided:
        return f"played {counted(len(sides), 'round')}"
    return f"won {sum(decided)} of {counted(len(decided), 'round')}"


def _early(steadiest: Sequence[Row]) -> list[str]:
    best_of_each = {row["player"]: row for row in reversed(steadiest)}
    told = sorted(best_of_each.values(), key=lambda row: (-row["share"] * row["rounds"], row["player"]))[:_PLAYERS_TOLD]
    each = [
        f"{row['player']} was in {row['place']} in {row['share'] * row['rounds']:.0f} of {row['rounds']}"
        for row in told
    ]
    return [f"Early on, {listed(each)}."] if each else []


def _objectives(sides: Sequence[Row], objective: str) -> list[str]:
    places = commonest(side["objective_place"] for side in sides)
    each = [f"{count} in {place}" for place, count in places]
    return [f"{plural(2, objective).capitalize()}: {listed(each)}."] if each else []
