"""Numbers as they are written in different countries."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from playfield.model.frames import as_floats


def tidied(cells: pa.Array) -> pa.Array:
    """Without padding, spaces or apostrophes between thousands, or C's `f`; with an ordinary minus sign."""
    cells = pc.replace_substring(pc.utf8_trim(pc.utf8_normalize(cells, "NFKC"), " \t'"), "\N{MINUS SIGN}", "-")
    cells = pc.replace_substring_regex(cells, "[ '\u2019](\\d{3})", r"\1")
    cells = pc.replace_substring_regex(cells, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")  # as accountants write
    return pc.replace_substring_regex(cells, r"(\d)f$", r"\1")


def marked(cells: pa.Array) -> pa.Array:
    """The numbers that hold a point or a comma."""
    return cells.filter(pc.match_substring_regex(cells, r"^[-+]?\d*[.,][\d.,]*\d([eE][-+]?\d+)?$"))


def decimal_votes(cells: pa.Array) -> dict[str, int]:
    """How many numbers make sense with only this decimal mark. `1,234` and `1.234` make sense with both."""
    votes = {}
    for mark, other in (".,", ",."):
        fits = pc.match_substring_regex(cells, _written_with(mark, other))
        fits_other = pc.match_substring_regex(cells, _written_with(other, mark))
        votes[mark] = pc.sum(pc.and_not(fits, fits_other)).as_py() or 0
    return votes


def parse_numbers(cells: pa.Array, decimal: str) -> NDArray[np.float64]:
    """NaN where a cell is no number."""
    other = "," if decimal == "." else "."
    sound = pc.match_substring_regex(cells, _written_with(decimal, other))
    plain = pc.replace_substring(pc.replace_substring(cells, other, ""), decimal, ".")
    return as_floats(pc.if_else(sound, plain, None))


def _written_with(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    return rf"^[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?$"
