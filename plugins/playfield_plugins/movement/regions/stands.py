"""Standing still is play, but a reader should know when one player's one stand makes a figure."""

from collections.abc import Sequence

import pyarrow.compute as pc

from playfield import Features
from playfield.words import minutes
from playfield_plugins.movement.regions.layout import title_of
from playfield_plugins.movement.waypoints.graph import is_an_id
from playfield_plugins.numerics.graphs import Labels
from playfield_plugins.numerics.rows import Row

_DOMINANT_SHARE = 0.25  # of a region's time, or of the player's
_MOST_TOLD = 2


def dominant_stands(features: Features, labels: Labels, regions: Sequence[Row]) -> list[str]:
    players = features.tables["players"]
    sentences = []
    for stand in features.tables["stands"].to_pylist():
        region = regions[labels[stand["waypoint"]]]
        own = players.filter(pc.field("player") == stand["player"])
        of_region = min(stand["seconds"] / (region["seconds"] or 1), 1)
        of_player = stand["seconds"] / pc.sum(own["seconds"]).as_py()
        if max(of_region, of_player) >= _DOMINANT_SHARE:
            length = minutes(stand["seconds"])
            player = "A player" if is_an_id(stand["player"]) else stand["player"]
            when = f", in {stand['recording']}" if len(own) > 1 and not is_an_id(stand["recording"]) else ""
            sentences.append(
                f"{player} stood still for {length} in {title_of(region)}{when}. "
                f"That one stand is {of_region:.0%} of the region's time and {of_player:.0%} of "
                "the player's; --set idle_seconds=60 leaves such stands out."
            )
        if len(sentences) == _MOST_TOLD:
            break
    return sentences
