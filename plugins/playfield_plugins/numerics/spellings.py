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


def fullest_first(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (-len(name), name))


def respelt(cells: Any, replaced: Mapping[str, str]) -> Any:
    if not replaced:
        return cells
    spellings = pa.array(list(replaced.values()), pa.string())
    return pc.coalesce(spellings.take(pc.index_in(cells, pa.array(list(replaced), pa.string()))), cells)
