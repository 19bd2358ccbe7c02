"""Sources of further input, which a plan names in `context`."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from playfield.plugin.interfaces import Source

if TYPE_CHECKING:
    from playfield.inputs.recordings import Recording
    from playfield.model.context import Labeller
    from playfield.model.dataset import Dataset


class ContextSource(Source):
    """Reads what recordings are set in, such as a level. `takes` names the recordings' table that it bears on."""

    matched_by: ClassVar[str]
    """A column of all its tables and of the recordings', such as `map`. It is empty if the file does not say."""
    labels: ClassVar[str] = ""
    """The text column that `labeller` fills."""

    def also_reads(self, recording: Recording) -> list[Recording]:
        """The files beside this one that `read` opens. They are hashed and recorded as inputs too."""
        return []

    def labeller(self, own: Dataset) -> Labeller | None:
        """Given one part's rows of its own tables: what gives a label or null for each row of the recordings."""
        return None
