"""Recognising columns by their usual names."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

_UNIT = re.compile(r"[(\[]([^()\[\]]*)[)\]]\s*$")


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
        normals, found = [normal(name) for name in header], dict[str, int]()
        stripped = [name.strip() for name in header] if mapped else []
        for ours, theirs in mapped.items():
            if ours in self.names and theirs.strip():
                if theirs.strip() in stripped:
                    found[ours] = stripped.index(theirs.strip())
                elif normal(theirs) in normals:
                    found[ours] = normals.index(normal(theirs))
        ranks = _ranks(tuple(self.names.items()))
        for _, ours, place in sorted((*use, normals.index(n)) for n in ranks.keys() & normals for use in ranks[n]):
            if ours not in mapped and ours not in found and place not in found.values():
                found[ours] = place
        return found


@lru_cache
def _ranks(names: tuple[tuple[str, str], ...]) -> dict[str, list[tuple[int, str]]]:
    """For each usual header, the columns that it may be, with its rank among all headers."""
    ranks: dict[str, list[tuple[int, str]]] = {}
    for rank, (ours, name) in enumerate((ours, name) for ours, usual in names for name in usual.split()):
        ranks.setdefault(name, []).append((rank, ours))
    return ranks
