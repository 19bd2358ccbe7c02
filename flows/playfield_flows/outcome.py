"""What every flow returns."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Outcome:
    run: str
    """The id to look the results up by, in `playfield.Registry`."""
    report: Path
