"""A batch of census rows as numbers. This needs no counts, so it can be done ahead on another thread."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from playfield import Result
from playfield_plugins.guilds.histograms.members import MOST_ROWS_WITH_NAMES, SAMPLED_ROWS
from playfield_plugins.guilds.histograms.params import HistogramParams
from playfield_plugins.guilds.histograms.timeline import Timeline
from playfield_plugins.numerics.arrays import Flags
from playfield_plugins.numerics.compiled import kernel
from playfield_plugins.numerics.hashing import text_keys
from playfield_plugins.numerics.numbering import SCATTER, Keys
from playfield_plugins.numerics.spellings import bare

Numbers = NDArray[np.int32]

NO_TIME = np.iinfo(np.int64).max
_MOST_FACTIONS = 16


class Sightings(NamedTuple):
    """The rows of a batch that count, which are those at `used`."""

    rows: pa.Table
    used: Keys
    guild: Keys  # a hash
    cell: Keys  # a hash of the guild and the slice
    time: Keys
    slice: Numbers
    bin: Numbers
    person: Numbers  # a hash; empty if names were not read
    sampled: Keys  # the places of the sightings of a sample of characters
    faction: Numbers  # a place in `factions`, or one past them
    factions: list[str]
    kinds: list[str]
    realms: list[str]


class Encoder:
    def __init__(self, state: Result, params: HistogramParams) -> None:
        edges = state.values["edges"]
        self._bin_of = np.searchsorted(edges, np.arange(edges[-1]), "right") - 1
        self._cuts = np.array(Timeline(**state.values["timeline"]).cuts, np.int64)
        self._identity = ["region", "realm", "guild"]
        self.columns = ["time", "level", "faction", "observed_as", *self._identity]
        if params.split_factions:
            self._identity.append("faction")
        observations = state.values["observations"]
        if params.min_size > 1 or observations <= MOST_ROWS_WITH_NAMES:
            self.columns.append("character")
        self._sampling_bits = (1 << (observations // SAMPLED_ROWS).bit_length()) - 1

    def __call__(self, rows: pa.Table) -> Sightings:
        level, time = rows["level"].to_numpy(), _filled(rows["time"].cast(pa.int64()), NO_TIME)
        realms, factions = _coded(rows["realm"]), _coded(rows["faction"])
        spellings, names = realms.dictionary.to_pylist(), factions.dictionary[:_MOST_FACTIONS].to_pylist()
        same_realms = pa.DictionaryArray.from_arrays(
            realms.indices, pa.array(map(bare, spellings), pa.string()), safe=False
        )
        guild = text_keys(*(same_realms if name == "realm" else rows[name] for name in self._identity))
        in_guild, faction = _is_filled(rows["guild"]), _filled(factions.indices.cast(pa.int32()), len(names))
        for column in (time, level, faction):  # as Arrow's are, so that one compilation serves all
            column.flags.writeable = False
        keys, numbers = np.empty((4, len(rows)), np.int64), np.empty((3, len(rows)), np.int32)
        count = _place(in_guild, guild, time, level, faction, len(names), self._cuts, self._bin_of, keys, numbers)
        used, guild, cell, time = keys[:, :count]
        piece, bins, faction = numbers[:, :count]
        person = _people(rows).take(used) if "character" in self.columns else np.zeros(0, np.int32)
        return Sightings(
            rows,
            used,
            guild=guild,
            cell=cell,
            time=time,
            slice=piece,
            bin=bins,
            person=person,
            sampled=np.flatnonzero(person & self._sampling_bits == 0),
            faction=faction,
            factions=names,
            kinds=_coded(rows["observed_as"]).dictionary.to_pylist() if "observed_as" in rows.column_names else [],
            realms=spellings,
        )


def _is_filled(column: Any) -> Flags:
    """NumPy unpacks bits many times as fast as Arrow."""
    flags = pc.is_valid(column).combine_chunks()
    bits = np.frombuffer(flags.buffers()[1], np.uint8)
    return np.unpackbits(bits, count=flags.offset + len(flags), bitorder="little")[flags.offset :].view(bool)


def _people(rows: pa.Table) -> Numbers:
    people = text_keys(rows["character"])
    if rows["character"].null_count:  # each nameless sighting must stand for another character
        strangers = np.random.default_rng([len(rows), rows["level"].to_numpy().sum()]).integers(2**62, size=len(rows))
        people = np.where(pc.is_null(rows["character"]), strangers, people)
    return np.asarray(people ^ people >> 32).astype(np.int32)


def _coded(column: Any) -> pa.DictionaryArray:
    return pc.dictionary_encode(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())


def _filled(numbers: Any, missing: int) -> NDArray[Any]:
    return np.asarray((numbers.fill_null(missing) if numbers.null_count else numbers).to_numpy())


@kernel
def _place(
    in_guild: Flags,
    guilds: Keys,
    times: Keys,
    levels: Numbers,
    factions: Numbers,
    no_faction: int,
    cuts: Keys,
    bin_of: Keys,
    keys: Keys,
    numbers: Numbers,
) -> int:
    """Fill in the columns of the rows that count, and give their number. Rows come in any order, so no branch."""
    count = 0
    for row, time in enumerate(times):
        piece, span = 0, len(cuts) + 1
        while span > 1:
            piece += (cuts[piece + span // 2 - 1] <= time) * (span // 2)
            span -= span // 2
        piece += time == NO_TIME
        keys[0, count], keys[1, count], keys[2, count] = row, guilds[row], guilds[row] * SCATTER + piece
        keys[3, count], numbers[0, count] = time, piece
        numbers[1, count], numbers[2, count] = bin_of[min(levels[row], len(bin_of) - 1)], min(factions[row], no_faction)
        count += in_guild[row] & (levels[row] < len(bin_of))
    return count
