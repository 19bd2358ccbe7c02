"""The regions in sentences: descriptions of what was observed, and claims that are held against chance."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import bdtr, bdtrc

from playfield import Finding
from playfield.words import counted, listed, minutes, told_apart
from playfield_plugins.movement.regions.borders import more_play
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.numerics.rows import Row

_LEVEL = 0.05
_WORTH_A_WORD = 0.05  # a larger p is not even a hint


def findings(regions: Sequence[Row], traffic: Sequence[Row], moves: float, metrics: Row) -> list[str]:
    name = {region["region"]: f"{region['name']} ({region['region']})" for region in regions}
    if len(regions) == 1:
        return ["The whole level was taken as one region, so there is no traffic to show."]
    least, *_, most = sorted(regions, key=lambda region: region["share"])
    played = sum(region["seconds"] for region in regions) / 60
    crossings = sum(route["count"] for route in traffic)
    return [
        f"The play was cut into {len(regions)} regions: {listed(list(name.values()), 10)}.",
        f"Players spent most time in {name[most['region']]}, {most['share']:.0%}, "
        f"and least in {name[least['region']]}, {least['share']:.0%}.",
        *_route_findings(traffic, name, played),
        *_danger(regions, name, played),
        f"{1 - crossings / moves:.0%} of all moves between waypoints stay inside a region "
        f"(modularity {metrics['modularity']:.2f}, connected share {metrics['connected_share']:.2f}).",
    ]


def _route_findings(traffic: Sequence[Row], name: Mapping[int, str], played: float) -> list[str]:
    if not traffic:
        return ["Nobody was seen to move from one region to another."]
    count = {(route["source"], route["target"]): route["count"] for route in traffic}

    def back(route: Row) -> int:
        return int(count.get((route["target"], route["source"]), 0))

    def described(route: Row) -> str:
        ends = f"from {name[route['source']]} to {name[route['target']]}"
        return f"{ends}: {counted(route['count'], 'move')}, against {back(route):,} the other way"

    def chance_if_even(route: Row) -> float:
        return float(bdtr(back(route), route["count"] + back(route), 0.5))

    sentences = [f"The busiest route leads {described(traffic[0])}."]
    lopsided = min((r for r in traffic if r["count"] >= 2 * back(r)), key=chance_if_even, default=None)
    if lopsided and (chance := chance_if_even(lopsided)) < _WORTH_A_WORD:
        limit, one_way = _LEVEL / len(traffic), "mostly one-way" if back(lopsided) else "one-way"
        evidence = (
            f"If both ways were as likely, p = {chance:.2g}; among {len(traffic)} routes it must be under {limit:.2g}."
        )
        sentence = f"Traffic is {one_way} {described(lopsided)}."
        if chance >= limit:
            sentence = f"Traffic {described(lopsided)}, may be uneven by chance. {_settled_by(chance, limit, played)}"
        sentences.append(Finding(sentence, "one_way", chance < limit, evidence))
    if teleports := sum(route["teleports"] for route in traffic):
        sentences.append(f"Teleporters carry {teleports:,} of the {sum(count.values()):,} moves between regions.")
    return sentences


def _danger(regions: Sequence[Row], name: Mapping[int, str], played: float) -> list[str]:
    """Whether chance would seldom put so many of the deaths in one region."""
    deaths = sum(region["deaths"] or 0 for region in regions)
    worst = max(regions, key=lambda region: region["deaths_per_minute"] or 0)
    if not deaths or (chance := float(bdtrc(worst["deaths"] - 1, deaths, worst["share"]))) >= _WORTH_A_WORD:
        return []
    limit, where = _LEVEL / len(regions), name[worst["region"]]
    there, overall = told_apart(worst["deaths_per_minute"], deaths / played, 1 if deaths >= played else 2)
    rates = f"{there} deaths for each minute spent there, against {overall} overall"
    evidence = (
        f"It has {worst['deaths']:,} of {deaths:,} deaths and {worst['share']:.0%} of the time. If deaths followed "
        f"time, p = {chance:.2g}; among {len(regions)} regions it must be under {limit:.2g}."
    )
    sentence = f"The deadliest region is {where}: {rates}."
    if chance >= limit:
        sentence = f"It may be chance that {where} has {rates}. {_settled_by(chance, limit, played)}"
    return [Finding(sentence, "danger", chance < limit, evidence)]


def _settled_by(chance: float, limit: float, played: float) -> str:
    """If the effect is real, the logarithm of p falls in proportion to the play."""
    return f"{more_play(1.5 * np.log(limit) / np.log(chance), played)} would settle it."


def warnings(layout: Layout, metrics: Row) -> list[str]:
    found = []
    moves, waypoints = layout.counts.sum(), len(layout.seconds)
    if layout.has_little_play:
        found.append(
            f"There is too little play to trust these regions: {minutes(float(np.sum(layout.seconds)))}, with "
            f"{moves:,.0f} moves between {waypoints} waypoints. Add recordings of this map."
        )
    if metrics["regions"] > 1 and (metrics["modularity"] < 0.3 or metrics["connected_share"] < 0.8):
        found.append(
            f"These regions follow movement poorly (modularity {metrics['modularity']:.2f}, connected share "
            f"{metrics['connected_share']:.2f}). The default similarity and more play usually do better."
        )
    return found
