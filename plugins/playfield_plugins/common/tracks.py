"""Making the tracks table from samples in which nothing marks where a track breaks."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield import TRACKS
from playfield_plugins.common.arrays import Floats

_DEFAULTS = {"followed": True, "teleport": False, "team": None, "warmup": False}


def track_table(starts: NDArray[np.bool_], time: Floats, position: Floats, **columns: Any) -> pa.Table:
    """`starts` marks each segment's first sample. Any other column may be one value for all rows."""
    columns = _DEFAULTS | columns | {"segment": np.cumsum(starts) - 1, "time": time}
    columns |= dict(zip("xyz", position.T, strict=True))
    for field in TRACKS:
        if isinstance(columns[field.name], str | bool | None):
            columns[field.name] = pa.repeat(pa.scalar(columns[field.name], field.type), len(time))
    return pa.table(columns, schema=TRACKS)


def breaks(time: Floats, position: Floats, longest_step: float, longest_gap: float) -> NDArray[np.bool_]:
    """True at the first sample, after a jump or a gap, and where time runs backwards."""
    waited, moved = np.diff(time), np.linalg.norm(np.diff(position, axis=0), axis=1)
    return np.append(True, (waited < 0) | (waited > longest_gap) | (moved > longest_step))[: len(time)]
