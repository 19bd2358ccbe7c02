"""The public face of a registry: its queries, and the reports that are drawn from it."""

import os
from pathlib import Path
from typing import Any

from playfield.registry.queries import Queries


class Registry(Queries):
    """Stored runs, their results and their lineage.

    The path defaults to `PLAYFIELD_REGISTRY`, then `./registry.db`. A run is named by its id, the
    start of its id, a tag (the newest run with it), or `latest`.
    """

    def figures(self, run: str) -> dict[str, Any]:
        """The report's figures by name, as Plotly figures, which notebooks show. Names that recur are numbered."""
        from playfield.report.page import figures

        return figures(self, self.run(run))

    def report(self, run: str, path: str | os.PathLike[str] | None = None) -> Path:
        """Rebuild a run's report from what is stored, in its own place or at `path`."""
        from playfield.report.page import rebuild_report

        return rebuild_report(self, self.run(run), None if path is None else Path(path))
