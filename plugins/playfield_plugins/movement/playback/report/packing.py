"""Numbers and JSON in the compact form that `recording.js` reads."""

import base64
import json
import zlib
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

STEPS_PER_CELL = 8  # positions are whole numbers of steps
TICKS_PER_SECOND = 1000


def packed(numbers: ArrayLike) -> str:
    """Whole numbers as their differences, sign in the lowest bit, the lowest bytes first; deflated, in base 64."""
    differences = np.diff(np.rint(np.ravel(numbers)).clip(-(2**29), 2**29).astype(np.int32), prepend=np.int32(0))
    unsigned = ((differences << 1) ^ (differences >> 31)).astype("<u4")
    return base64.b64encode(zlib.compress(unsigned.view(np.uint8).reshape(-1, 4).T.tobytes(), 4)).decode()


def script_json(value: Any) -> Markup:
    """JSON in which no text can end the script tag around it."""
    return Markup(json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"))
