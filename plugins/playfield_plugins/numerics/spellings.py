"""One name under several spellings, such as `Argent Dawn`, `ArgentDawn` and `argent-dawn`."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


@lru_cache(maxsize=1 << 12)
def bare(name: str) -> str:
    """What all its spellings share. `1-12` and `11-2` stay apart."""
    return re.sub(r"(?<!\d)[ '\u2019_-]|[ '\u2019_-](?!\d)", "", name.casefold())


def other_spellings(names: Iterable[str], chosen: dict[str, str]) -> dict[str, str]:
    """Those that differ from their name's chosen spelling, with it. A new name's fullest is added to `chosen`."""
    fullest_first = sorted(names, key=lambda name: (-len(name), name))
    return {name: kept for name in fullest_first if (kept := chosen.setdefault(bare(name), name)) != name}


def respelt(cells: Any, replaced: Mapping[str, str]) -> Any:
    if not replaced:
        return cells
    spellings = pa.array(list(replaced.values()), pa.string())
    return pc.coalesce(spellings.take(pc.index_in(cells, pa.array(list(replaced), pa.string()))), cells)
