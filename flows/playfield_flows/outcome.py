"""What every flow returns."""

from dataclasses import dataclass, field
from pathlib import Path

from playfield import Registry
from playfield.model.findings import Findings
from playfield.registry.privacy import shareable_run


@dataclass(frozen=True)
class Outcome:
    """A finished run. A notebook shows its record and findings."""

    run: str
    """The id to look the results up by, in `playfield.Registry`."""
    report: Path
    registry: Path | None = field(default=None, repr=False, compare=False)

    def _repr_html_(self) -> str:
        stored = Registry(self.registry)
        return shareable_run(stored.run(self.run))._repr_html_() + Findings(stored.findings(self.run))._repr_html_()
