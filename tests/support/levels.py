"""A synthetic level in metres, with walls and a roof, and play on it whose truth is known."""

import zipfile
from functools import cache

import numpy as np
import pyarrow as pa

from playfield import Dataset
from playfield_plugins.formats.levels.tables import face_table, level_batch
from playfield_plugins.movement.ground.cells import Grid
from playfield_plugins.movement.ground.fitting import fit_level
from playfield_plugins.movement.ground.footsteps import footsteps_of, trodden_by
from playfield_plugins.movement.level.dead_zones import find_dead_zones
from playfield_plugins.movement.play.motion import Motion
from playfield_plugins.numerics.triangles import CORNERS
from support.tracks import line

SPEED, STEP = 5.0, 0.2
# Left, right, bottom, top. The rooms are in a row but for the last, and each door joins two that follow each other.
ROOMS = np.array([(0, 12, 0, 12), (14, 30, 0, 12), (32, 42, 0, 12), (44, 56, 0, 12), (44, 56, 14, 24)], float)
DOORS = np.array([(12, 14, 2, 4), (30, 32, 8, 10), (42, 44, 2, 4), (52, 54, 12, 14)], float)
SEALED = (0, 12, 14, 24)  # a room without a door


def _quad(a, b, c, d):
    return [(a, b, c), (a, c, d)]


def slab(left, right, bottom, top, z=0.0):
    return _quad((left, bottom, z), (right, bottom, z), (right, top, z), (left, top, z))


def is_inside(points, boxes):
    x, y = points[..., :1], points[..., 1:2]
    return ((x >= boxes[:, 0]) & (x < boxes[:, 1]) & (y >= boxes[:, 2]) & (y < boxes[:, 3])).any(axis=-1)


def house():
    """Triangles with z up: one ground plane that runs on under the walls, the walls, a roof and a high ledge."""
    triangles = slab(-6, 62, -6, 30) + slab(0, 56, 0, 12, z=4) + slab(14, 30, 0, 4, z=2.5)
    open_space = np.vstack([ROOMS, DOORS, SEALED])
    for x, y in np.ndindex(30, 14):
        x, y = 2 * x - 2, 2 * y - 2
        for dx, dy in ((2, 0), (0, 2)):
            here, beside = is_inside(np.array([(x + 1, y + 1), (x + 1 - dy, y + 1 - dx)]), open_space)
            if here != beside:
                triangles += _quad((x, y, 0), (x + dx, y + dy, 0), (x + dx, y + dy, 4), (x, y, 4))
    return np.array(triangles, float)


def as_obj(triangles):
    vertices = "".join("v {} {} {}\n".format(*corner) for corner in triangles.reshape(-1, 3))
    return vertices + "".join(f"f {n + 1} {n + 2} {n + 3}\n" for n in range(0, 3 * len(triangles), 3))


def content_of(pk3):
    with zipfile.ZipFile(pk3) as archive:
        return archive.read(archive.namelist()[-1])


def triangles_of(faces):
    return np.column_stack([faces[name] for name in CORNERS]).astype(float).reshape(-1, 3, 3)


def area_of(triangles):
    sides = triangles[:, 1:] - triangles[:, :1]
    return np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).sum() / 2


def touring(seed, minutes, rooms=5):
    """Runs to random spots, and on to the next room or the one before. It knows only the first `rooms`."""
    random, room, corners = np.random.default_rng(seed), 0, []
    for _ in range(int(minutes * 15) + 1):
        left, right, bottom, top = ROOMS[room]
        corners += [*random.uniform((left, bottom), (right, top), (random.integers(2, 8), 2))]
        following = int(np.clip(room + random.choice((-1, 1)), 0, rooms - 1))
        if following != room:
            left, right, bottom, top = DOORS[min(room, following)]
            x, y = (left + right) / 2, (bottom + top) / 2
            ends = [(x, y - 1.5), (x, y + 1.5)] if min(room, following) == 3 else [(x - 1.5, y), (x + 1.5, y)]
            corners += ends[:: following - room]
        room = following
    points = line(*np.column_stack([corners, np.zeros(len(corners))]), speed=SPEED, step=STEP)
    return points[: int(60 * minutes / STEP)]


def blundering(seed, minutes, walkers, rooms=5):
    """Several random walks that find the doors only by chance, of shape (walkers, samples, 3)."""
    random, boxes = np.random.default_rng(seed), np.vstack([ROOMS[:rooms], DOORS[: rooms - 1]])
    at, heading = np.full((walkers, 2), 6.0), random.uniform(0, 7, walkers)
    points = np.zeros((walkers, int(60 * minutes / STEP), 3))
    for sample in range(points.shape[1]):
        heading += random.normal(0, 0.4, walkers)
        ahead = at + SPEED * STEP * np.column_stack([np.cos(heading), np.sin(heading)])
        is_free = is_inside(ahead, boxes)
        at[is_free] = ahead[is_free]
        heading[~is_free] = random.uniform(0, 2 * np.pi, (~is_free).sum())
        points[:, sample, :2] = at
    return points


def _footsteps(points):
    columns = {"time": STEP * np.arange(len(points)), "segment": np.zeros(len(points), int)}
    rows = pa.table(columns | dict(zip("xyz", points.T, strict=True)))
    grid = Grid.over(np.array([-6.0, -6]), np.array([62.0, 30]), SPEED)
    return footsteps_of([trodden_by(Motion(rows), np.ones(len(rows), bool), grid, SPEED, STEP * len(rows))], grid)


@cache
def _floor():
    """The same for all play that starts in the first room."""
    level = Dataset.of([level_batch(None, "mesh", faces=face_table(house()))])
    return fit_level(level, _footsteps(touring(0, 1))).floor


def dead_zones_in(points):
    """What the analysis finds for one track in the house, without a study around it."""
    floor, steps = _floor(), _footsteps(points)
    seconds = steps.seconds_on(floor.cells, floor.lift)
    return find_dead_zones(floor, seconds, pa.nulls(len(seconds), pa.string()), steps)
