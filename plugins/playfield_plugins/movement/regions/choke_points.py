"""The main ways into or out of a region that the level sets off."""

from collections.abc import Iterator, Sequence

import numpy as np

from playfield import Finding, Result, Study, claims
from playfield_plugins.movement.columns import POSITION, REAL, WHOLE, table_of, xyz_of
from playfield_plugins.movement.regions.borders import Border, clearest, measure_borders
from playfield_plugins.movement.regions.crossings import Crossings
from playfield_plugins.movement.regions.gathering import MOST_SPOTS, gathered
from playfield_plugins.movement.regions.layout import Layout, labels_of, titles_of
from playfield_plugins.movement.regions.stays import stays_in
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.graphs import Labels, between_clusters
from playfield_plugins.numerics.rows import Row

_MAIN_WAY = 0.15  # of a region's crossings
_OUT_OF_REACH = 3  # radii
_COLUMNS = {"first": WHOLE, "second": WHOLE, "crossings": WHOLE, "share": REAL, **POSITION}
_SOUGHT = "a choke point"


def choke_points(study: Study, radius: float) -> Result:
    """Crossings within `radius` of each other are at one place."""
    titles = titles_of(study)
    if len(titles) == 1:
        return Result()
    layout = Layout.of(study.features)
    labels = labels_of(study)
    borders = measure_borders(study.features, labels)
    crossings = _crossings_of_each_border(layout, labels)

    def is_a_main_way(place: Row, side: str) -> bool:
        label = place[side] - 1
        return bool(borders[label].narrow and place["crossings"] >= _MAIN_WAY * crossings[label])

    places = _crossing_places(layout, labels, radius)
    places = (place for place in places if place["second"] not in borders[place["first"] - 1].open_towards)
    chokes = [place for place in places if is_a_main_way(place, "first") or is_a_main_way(place, "second")]
    finding = _found(study, chokes[0], borders) if chokes else _not_found(borders)
    return Result(tables={"choke_points": table_of(chokes[:MOST_SPOTS], _COLUMNS)}, findings=[finding])


def _crossings_of_each_border(layout: Layout, labels: Labels) -> Floats:
    moves = between_clusters(layout.on_foot, labels)
    np.fill_diagonal(moves, 0)
    return np.asarray(moves.sum(axis=0) + moves.sum(axis=1))


def _crossing_places(layout: Layout, labels: Labels, radius: float) -> Iterator[Row]:
    moves = layout.on_foot.tocoo()
    crosses = (labels[moves.row] != labels[moves.col]) & (moves.data > 0)
    source = moves.row[crosses]
    target = moves.col[crosses]
    counts = moves.data[crosses]
    middles = (layout.positions[source] + layout.positions[target]) / 2
    sides = np.sort([labels[source], labels[target]], axis=0).T
    # As further axes, the regions keep the crossings of different borders apart.
    points = np.hstack([middles, sides * _OUT_OF_REACH * radius])
    for members in gathered(points, counts, radius):
        first, second = sides[members[0]] + 1
        crossings = int(counts[members].sum())
        middle = np.average(middles[members], axis=0, weights=counts[members])
        place = {"first": first, "second": second, "crossings": crossings, "share": crossings / counts.sum()}
        moves_there = source[members] * len(layout) + target[members]
        yield place | xyz_of(middle) | {"moves": moves_there}


def _found(study: Study, main: Row, borders: Sequence[Border]) -> Finding:
    """What is tested is that the border is narrow."""
    labels = labels_of(study)
    crossings = Crossings.of(stays_in(study.features, labels))
    is_there = np.isin(crossings.source * len(labels) + crossings.target, main["moves"])
    anywhere = crossings.by_unit(crossings.on_foot)
    there = crossings.by_unit(crossings.on_foot & is_there)
    share = claims.share(there, anywhere, noun=crossings.noun, seed=study.features.values["seed"])
    sides = [main["first"] - 1, main["second"] - 1]
    between = " and ".join(titles_of(study)[side] for side in sides)
    sentence = (
        f"The main choke point, between {between}, takes {share.amount('.0%')} of all crossings on foot, "
        f"over {share.rests_on}."
    )
    narrowing = clearest([borders[side] for side in sides])
    assert narrowing is not None
    return narrowing.measured_by(share).finding("choke_point", sentence, _SOUGHT)


def _not_found(borders: Sequence[Border]) -> Finding:
    narrowing = clearest(borders)
    if narrowing is None:
        return claims.untested("choke_point", _SOUGHT, "no border was crossed often enough")
    if narrowing.holds:
        return claims.untested("choke_point", _SOUGHT, "the narrow borders have no main way on foot")
    return narrowing.finding("choke_point", "", _SOUGHT)
