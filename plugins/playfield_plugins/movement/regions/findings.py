"""The result in plain sentences. They speak of observed moves only, never of the model's affinities."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import bdtr

from playfield.words import counted, listed, minutes
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.numerics.rows import Row


def findings(regions: Sequence[Row], traffic: Sequence[Row], moves: float, metrics: Row) -> list[str]:
    name = {region["region"]: f"{region['name']} ({region['region']})" for region in regions}
    if len(regions) == 1:
        return ["The whole level was taken as one region, so there is no traffic to show."]
    least, *_, most = sorted(regions, key=lambda region: region["share"])
    crossings = sum(route["count"] for route in traffic)
    return [
        f"Play on this level divides into {len(regions)} regions: {listed(list(name.values()), 10)}.",
        f"Players spend most time in {name[most['region']]}, {most['share']:.0%}, "
        f"and least in {name[least['region']]}, {least['share']:.0%}.",
        *_route_findings(traffic, name),
        *_danger(regions, name),
        f"{1 - crossings / moves:.0%} of all moves between waypoints stay inside a region "
        f"(modularity {metrics['modularity']:.2f}, connected share {metrics['connected_share']:.2f}).",
    ]


def _route_findings(traffic: Sequence[Row], name: Mapping[int, str]) -> list[str]:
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
    lopsided = min((r for r in traffic[1:] if r["count"] >= 2 * back(r)), key=chance_if_even, default=None)
    if lopsided and chance_if_even(lopsided) < 0.05 / len(traffic):
        one_way = "mostly one-way" if back(lopsided) else "one-way"
        sentences.append(f"Traffic is {one_way} {described(lopsided)}.")
    if teleports := sum(route["teleports"] for route in traffic):
        sentences.append(f"Teleporters carry {teleports:,} of the {sum(count.values()):,} moves between regions.")
    return sentences


def _danger(regions: Sequence[Row], name: Mapping[int, str]) -> list[str]:
    """Only if chance would seldom put so many of the deaths in one region."""
    deaths = sum(region["deaths"] or 0 for region in regions)
    worst = max(regions, key=lambda region: region["deaths_per_minute"] or 0)
    if not deaths or 1 - bdtr(worst["deaths"] - 1, deaths, worst["share"]) > 0.05 / len(regions):
        return []
    overall = 60 * deaths / sum(region["seconds"] for region in regions)
    return [
        f"The deadliest region is {name[worst['region']]}: {worst['deaths_per_minute']:.1f} deaths for each minute "
        f"spent there, against {overall:.1f} overall."
    ]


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
            f"{metrics['connected_share']:.2f}). `--similarity flow` and more play usually give better ones."
        )
    return found
