"""One realm under several spellings, such as `Argent Dawn`, `ArgentDawn` and `argent-dawn`."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from playfield.words import listed


class Realms:
    """Gives each realm the fullest spelling of the first batch that has it."""

    def __init__(self) -> None:
        self._chosen: dict[str, str] = {}
        self._replaced: dict[str, str] = {}

    def unified(self, realms: pa.Array) -> pa.Array:
        names = pc.unique(realms).drop_null().to_pylist()
        for name in sorted({*names} - {*self._replaced, *self._chosen.values()}, key=lambda name: (-len(name), name)):
            key = re.sub(r"(?<!\d)[ '\u2019_-]|[ '\u2019_-](?!\d)", "", name.casefold())
            if self._chosen.setdefault(key, name) != name:
                self._replaced[name] = self._chosen[key]
        if self._replaced.keys().isdisjoint(names):
            return realms
        spellings = pa.array([self._replaced.get(name, name) for name in names], pa.string())
        return spellings.take(pc.index_in(realms, pa.array(names, pa.string())))

    def warnings(self) -> list[str]:
        pairs = [f"{other!r} as {chosen!r}" for other, chosen in self._replaced.items()]
        return [f"took the realm {listed(pairs, 8)}."] if pairs else []
