"""Whose play the time in each region was."""

from typing import Any

from playfield import View


def context(view: View) -> dict[str, Any]:
    return {"selection": view.table("selection").to_pylist()}
