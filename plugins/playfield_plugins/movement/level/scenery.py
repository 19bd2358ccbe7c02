"""Telling a picture's floor from its scenery: other buildings, text, a legend, an inset of another storey."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from playfield_plugins.movement.level.cells import LEAST_SHARE_IN_PLAY
from playfield_plugins.movement.level.footsteps import Footsteps
from playfield_plugins.movement.level.pictures import SAME_COLOUR, Sheet, positions_of
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

# On Counter-Strike's radars, players are off the drawn floor for under 5% of the time, and nearly all is one shape.
_SKETCH_OFF_THE_FLOOR = 0.05
_SKETCH_LARGEST_SHAPE = 0.9


def without_scenery(sheet: Sheet, steps: Footsteps) -> Sheet:
    """With only those shapes as floor in which players spend time, and so with all that joins the walked floor."""
    if sheet.is_floor is None:
        return sheet
    size = sheet.is_floor.shape
    pixel = (sheet.high - sheet.low)[:2] / size
    # A cell is about as wide as a player, so what is thinner is no way, but a line or a letter.
    way = np.ceil(steps.grid.side / pixel).clip(max=size).astype(int)
    # Shapes are told apart by their middles, so that no line joins two, and nobody at a wall is in the next.
    middles = ndimage.minimum_filter(sheet.is_floor, way, mode="constant", cval=False)
    shape_of_pixel, count = ndimage.label(middles)

    points = positions_of(steps)
    is_here = sheet.holds(points)
    pixels = sheet.pixels_at(points[is_here])
    shares = steps.seconds[is_here] / (steps.seconds[is_here].sum() or 1)
    share_of_shape = np.bincount(shape_of_pixel[pixels], shares, count + 1)[1:].astype(float)
    is_kept = share_of_shape >= LEAST_SHARE_IN_PLAY
    if _is_a_sketch(share_of_shape, off_the_floor=shares[~sheet.is_floor[pixels]].sum()):
        is_kept = _coloured_like(is_kept, sheet, shape_of_pixel)

    kept_middles = np.isin(shape_of_pixel, np.flatnonzero(is_kept) + 1)
    odd_way = way // 2 * 2 + 1  # a window of even width has no middle pixel
    return replace(sheet, is_floor=sheet.is_floor & ndimage.maximum_filter(kept_middles, odd_way))


def _is_a_sketch(share_of_shape: Floats, off_the_floor: float) -> bool:
    """Whether it draws rooms without the ways between them. That a room joins nothing then says nothing."""
    is_in_pieces = share_of_shape.max(initial=0) < _SKETCH_LARGEST_SHAPE * share_of_shape.sum()
    return bool(is_in_pieces and off_the_floor >= _SKETCH_OFF_THE_FLOOR)


def _coloured_like(is_in_play: Flags, sheet: Sheet, shape_of_pixel: Indexes) -> Flags:
    """The shapes whose mean colour is that of one in play."""
    shapes = np.arange(len(is_in_play)) + 1
    channels = np.moveaxis(sheet.colours, 2, 0)
    colours = np.column_stack([ndimage.mean(channel, shape_of_pixel, shapes) for channel in channels])
    is_alike = np.zeros(len(shapes), bool)
    for colour in colours[is_in_play]:
        is_alike |= np.abs(colours - colour).max(axis=1) <= SAME_COLOUR
    return is_alike
