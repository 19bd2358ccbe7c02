"""The public face of a registry: its queries, and the reports that are drawn from it."""

import logging
import os
from functools import partial
from pathlib import Path
from typing import Any

from playfield.inputs.scratch import scratch_folder
from playfield.model.errors import UsageError
from playfield.registry.database import registry_path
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

        if path is not None and Path(path).suffix.lower() not in (".html", ".htm"):
            raise UsageError(f"{path}: the report's name must end in .html.")
        return rebuild_report(self, self.run(run), None if path is None else Path(path))

    def pack(self, run: str, path: str | os.PathLike[str], *, with_inputs: bool = False) -> None:
        """Write the run, its ancestors, tables and report, and if asked its recordings, as one zip file."""
        from playfield.registry.archives.writing import pack

        with scratch_folder() as folder:
            report = self.report(run, folder / "report.html").read_bytes()
        pack(self, self.run(run), report, Path(path), with_inputs)

    @staticmethod
    def unpack(archive: str | os.PathLike[str], registry: str | os.PathLike[str] | None = None) -> str:
        """Bring a packed run into a registry, which need not exist yet, and give its id. Twice changes nothing."""
        from playfield.registry.archives.reading import unpack
        from playfield.report.page import first_report

        draw = partial(first_report, warn=logging.getLogger("playfield").warning)
        return unpack(Path(archive), registry_path(registry), draw)
