"""What one squad does on one side, on the map and in counts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from playfield import View
from playfield.charts import Spec, colour
from playfield_plugins.movement.ground.report.frames import HALF
from playfield_plugins.movement.ground.report.ground import Name
from playfield_plugins.movement.ground.report.marks import dots, hover, line, segments
from playfield_plugins.movement.regions.report.floor_plan import FloorPlan
from playfield_plugins.movement.scout.happenings import TRADE_SECONDS
from playfield_plugins.movement.scout.rows import ROUND, commonest, grouped_by, key_of, playing
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.rows import Row

_MOST_SIDES = 6  # on one map's page
_MOST_PLAYERS = 8
_MOST_MARKS = 600
_PLACES_TOLD = 3
_MOVES_TOLD = 2
_LEAST_REPEATED = 2  # rounds, for a move to be told
_ROUNDS_LINKED = 12
_BUY_ORDER = ("pistol", "eco", "force", "full")
_DUEL_LINE = "rgba(90,102,117,0.6)"
_LEGEND = {"orientation": "h", "y": 0, "yanchor": "top"}


def context(view: View) -> dict[str, Any]:
    tables = ("rounds", "usual_spots", "round_spots", "squad_setups", "squad_moves")
    rows = {name: grouped_by(view.table(name).to_pylist(), "squad", "team") for name in tables}
    deaths = [event for event in view.table("round_events").to_pylist() if event["event"] == "death"]
    keys = [key for key in sorted(rows["rounds"]) if key[0] in view.values["scouted"]]
    plan = FloorPlan(view)
    return {
        "sides": [
            _Side(plan, number, {name: own[key] for name, own in rows.items()}, deaths)
            for number, key in enumerate(keys[:_MOST_SIDES], 1)
        ],
        "more": max(len(keys) - _MOST_SIDES, 0),
        "early": view.values["early"],
        "objective": view.values["objective"],
        "trade_seconds": TRADE_SECONDS,
    }


class _Side:
    def __init__(self, plan: FloorPlan, number: int, rows: Mapping[str, list[Row]], deaths: Sequence[Row]) -> None:
        self._plan = plan
        self._number = number
        self._rows = rows
        self.rounds = rows["rounds"]
        squad, team = key_of(self.rounds[0], "squad", "team")
        self.title = playing(squad, team)
        self.is_whole = self.rounds[0]["whole_match"]
        self.record = _record(self.rounds)
        self._deaths = [death for death in deaths if key_of(death, "squad", "team") == (squad, team)]
        self._kills = [death for death in deaths if key_of(death, "killer_squad", "killer_team") == (squad, team)]
        self._kills = [kill for kill in self._kills if kill["squad"] != squad]
        self.has_killers = any(death["killer"] for death in deaths)
        self._usual = grouped_by(rows["usual_spots"], "player")
        players = self._players()
        self.colours = {player: colour(place) for place, player in enumerate(sorted(players[:_MOST_PLAYERS]), 1)}
        self.others = max(len(players) - _MOST_PLAYERS, 0)
        self.with_spots = [player for player in self.colours if (player,) in self._usual]

    def _players(self) -> list[str]:
        """Those with a spot in the most rounds first; then those who are only known to have fought."""
        seen = sorted(self._usual.values(), key=lambda spots: -spots[0]["rounds"])
        fighters = commonest([*(kill["killer"] for kill in self._kills), *(death["player"] for death in self._deaths)])
        return list(dict.fromkeys([*(spots[0]["player"] for spots in seen), *(player for player, _ in fighters)]))

    def spots(self) -> list[Row]:
        return [{"player": player, "places": self._usual[player,][:_PLACES_TOLD]} for player in self.with_spots]

    def spots_figure(self) -> str:
        """A small dot for each round, and a large one at each player's commonest place."""
        each = grouped_by(self._rows["round_spots"], "player")
        annotations = self._plan.annotations(HALF)
        traces = []
        names = []
        for player in self.with_spots:
            own_colour = self.colours[player]
            usual = self._usual[player,][0]
            own = each[player,][:_MOST_MARKS]
            texts = [View.plain("{player}, round {round}: {place}".format(**spot)) for spot in own]
            small = {"color": own_colour, "size": 7, "opacity": 0.55}
            large = {"color": own_colour, "size": 17, "line": {"color": "white", "width": 1.5}}
            traces += [dots(_points(own), small) | hover(texts), dots(_points([usual]), large, hoverinfo="skip")]
            annotations.avoid(_points([usual]), radius=9)
            names.append(Name(f"{player}\n{self.how_often(usual)}", _points([usual])[0]))
        annotations.names(names)
        return self._plan.figure(f"spots-{self._number}", traces, HALF, annotations=annotations.specs)

    def how_often(self, spot: Row) -> str:
        if self.is_whole:
            return f"{spot['share']:.0%}"
        return f"{spot['share'] * spot['rounds']:.0f} of {spot['rounds']}"

    def setups(self) -> list[Row]:
        rounds = grouped_by(self.rounds, "setup")
        return [setup | {"own": rounds[setup["setup"],][:_ROUNDS_LINKED]} for setup in self._rows["squad_setups"]]

    def by_buy(self) -> list[Row]:
        moves = grouped_by(self._rows["squad_moves"], "buy")
        order = {buy: place for place, buy in enumerate(_BUY_ORDER)}
        return [
            {
                "buy": buy or "any",
                "record": _record(own),
                "contact": _where_and_when(own, "contact"),
                "objective": _where_and_when(own, "objective"),
                "moves": [move for move in moves[buy,] if move["rounds"] >= _LEAST_REPEATED][:_MOVES_TOLD],
            }
            for (buy,), own in sorted(grouped_by(self.rounds, "buy").items(), key=lambda item: order.get(item[0][0], 0))
        ]

    def duels(self) -> list[Row]:
        """For each player."""
        won = {key_of(side, *ROUND) for side in self.rounds if side["won"]}
        rows = []
        for player in self.colours:
            kills = [kill for kill in self._kills if kill["killer"] == player]
            deaths = [death for death in self._deaths if death["player"] == player]
            opened = [kill for kill in kills if kill["opening"]]
            fell_first = [death for death in deaths if death["opening"]]
            places = [kill["killer_place"] for kill in opened] + [death["place"] for death in fell_first]
            rows.append(
                {
                    "player": player,
                    "kills": len(kills),
                    "deaths": len(deaths),
                    "opened": len(opened),
                    "fell_first": len(fell_first),
                    "won_after": sum(key_of(kill, *ROUND) in won for kill in opened),
                    "places": commonest(places)[:_MOVES_TOLD],
                    "trades": sum(kill["trade"] for kill in kills),
                    "traded": sum(death["traded"] for death in deaths),
                }
            )
        return rows

    def openings(self) -> Row:
        got = [side for side in self.rounds if side["opening"]]
        conceded = [side for side in self.rounds if side["opening"] is False]
        return {"got": _record(got), "conceded": _record(conceded)}

    @property
    def has_deaths(self) -> bool:
        return bool(self._deaths or self._kills)

    def duels_figure(self) -> str:
        """Each player's kills from where they stood, and deaths. A line joins the two in an opening duel."""
        opening = [
            row for row in (*self._kills, *self._deaths) if row["opening"] and None not in (row["x"], row["killer_x"])
        ]
        ends = (_points(opening, "killer_")[:, :2], _points(opening)[:, :2])
        traces = [line(segments(*ends), _DUEL_LINE, width=1.3, name="opening duels")]
        for player in self.colours:
            kills = [kill for kill in self._kills if kill["killer"] == player and kill["killer_x"] is not None]
            deaths = [death for death in self._deaths if death["player"] == player and death["x"] is not None]
            traces.append(self._marks(player, kills[:_MOST_MARKS], "killer_", "circle"))
            traces.append(self._marks(player, deaths[:_MOST_MARKS], "", "x") | {"showlegend": False})
        floor = [trace | {"showlegend": False} for trace in self._plan.bare()]
        return self._plan.figure(f"duels-{self._number}", traces, HALF, floor, showlegend=True, legend=_LEGEND)

    def _marks(self, player: str, deaths: Sequence[Row], prefix: str, symbol: str) -> Spec:
        marker = {
            "color": self.colours[player],
            "symbol": symbol,
            "size": [13 if row["opening"] else 8 for row in deaths],
        }
        texts = [View.plain(_told(death)) for death in deaths]
        name = View.plain(player)
        return dots(_points(deaths, prefix), marker, name=name, legendgroup=name) | hover(texts)


def _points(rows: Sequence[Row], prefix: str = "") -> Floats:
    return np.array([[row[prefix + axis] for axis in "xyz"] for row in rows], float).reshape(-1, 3)


def _told(death: Row) -> str:
    what = f"{death['killer']} kills {death['player']}" if death["killer"] else f"{death['player']} dies"
    return f"Round {death['round']}, {death['second']:.0f} s: {what}"


def _record(sides: Sequence[Row]) -> Row:
    decided = [side["won"] for side in sides if side["won"] is not None]
    return {"rounds": len(sides), "decided": len(decided), "won": sum(decided)}


def _where_and_when(sides: Sequence[Row], what: str) -> Row | None:
    seconds = [side[f"{what}_second"] for side in sides if side[f"{what}_second"] is not None]
    if not seconds:
        return None
    return {"places": commonest(side[f"{what}_place"] for side in sides)[:_PLACES_TOLD], "second": np.median(seconds)}
