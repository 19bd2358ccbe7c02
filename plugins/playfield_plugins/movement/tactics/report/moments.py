"""The moments, by recording."""

from typing import Any

from playfield import View

_MOST_RECORDINGS = 12


def context(view: View) -> dict[str, Any]:
    recordings = list(dict.fromkeys(view.table("moments")["recording"].to_pylist()))
    return {"recordings": recordings[:_MOST_RECORDINGS], "more": len(recordings[_MOST_RECORDINGS:])}
