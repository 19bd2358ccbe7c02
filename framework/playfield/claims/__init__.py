"""The tests behind every finding. An analysis states its statistic, unit, strata and family; this does the rest.

Each test takes rows, and gives one `Claim` for each candidate in the family, corrected for them all.
"""

from playfield.claims.bounds import estimate, observed, share
from playfield.claims.chance import against_chance, concentration
from playfield.claims.claim import CONFIDENCE, ERROR_RATE, Claim, largest_first, those_supported, untested
from playfield.claims.comparison import compare, has_enough_units
from playfield.claims.profiles import Pieces, compare_profiles
from playfield.claims.units import clumps, linked, numbered

__all__ = [
    "CONFIDENCE",
    "ERROR_RATE",
    "Claim",
    "Pieces",
    "against_chance",
    "clumps",
    "compare",
    "compare_profiles",
    "concentration",
    "estimate",
    "has_enough_units",
    "largest_first",
    "linked",
    "numbered",
    "observed",
    "share",
    "those_supported",
    "untested",
]
