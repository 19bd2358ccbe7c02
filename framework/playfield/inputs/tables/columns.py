"""Recognising columns by their usual names."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

_UNIT = re.compile(r"[(\[]([^)\]]*)[)\]]\s*$")


@lru_cache(maxsize=1 << 12)
def normal(header: str) -> str:
    """`Position.X (m)` and ` position_x ` are both `positionx`."""
    bare = _UNIT.sub("", header).strip() or header
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", bare).casefold()))


def unit_of(header: str) -> str:
    """What stands in brackets at the end of a header, in lower case: `ms` for `Time (ms)`. Else empty."""
    return found[1].strip().lower() if (found := _UNIT.search(header)) else ""


@dataclass(frozen=True)
class Vocabulary:
    """The columns of one kind of table."""

    names: Mapping[str, str]
    """For each of our columns, the normal forms of its usual headers, the best first."""
    lacking: Callable[[Collection[str]], list[str]]
    """Which needed columns are absent, given those that are present."""

    def match(self, header: Sequence[str], mapped: Mapping[str, str]) -> dict[str, int]:
        """The position of each of our columns that the header has. The user's mapping comes first."""
        normals, found = [normal(name) for name in header], {}
        stripped = [name.strip() for name in header]
        for ours, theirs in mapped.items():
            if ours in self.names and theirs.strip():
                if theirs.strip() in stripped:
                    found[ours] = stripped.index(theirs.strip())
                elif normal(theirs) in normals:
                    found[ours] = normals.index(normal(theirs))
        for ours, usual in self.names.items():
            places = (normals.index(name) for name in usual.split() if name in normals and ours not in mapped)
            if (place := next((place for place in places if place not in found.values()), None)) is not None:
                found[ours] = place
        return found
