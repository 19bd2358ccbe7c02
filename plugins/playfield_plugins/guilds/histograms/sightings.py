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
from playfield_plugins.numerics.compiled import kernel
from playfield_plugins.numerics.hashing import text_keys
from playfield_plugins.numerics.numbering import Keys
from playfield_plugins.numerics.spellings import bare

NO_TIME = np.iinfo(np.int64).max
_MOST_FACTIONS = 16


class Sightings(NamedTuple):
    """The rows of a batch that count, which are those at `used`."""

    rows: pa.Table
    used: Keys
    guild: Keys  # a hash
    time: Keys
    slice: NDArray[np.int32]
    bin: NDArray[np.int32]
    person: NDArray[np.int32]  # a hash; empty if names were not read
    sampled: Keys  # the places of the sightings of a sample of characters
    faction: NDArray[np.int32]  # a place in `factions`, or one past them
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
        used = np.flatnonzero(_is_filled(rows["guild"]) & (level < len(self._bin_of)))
        realms = _coded(rows["realm"])
        spellings = realms.dictionary.to_pylist()
        same_realms = pa.DictionaryArray.from_arrays(
            realms.indices, pa.array(map(bare, spellings), pa.string()), safe=False
        )
        identity = [same_realms if name == "realm" else rows[name] for name in self._identity]
        time, (piece, bins) = time.take(used), np.empty((2, len(used)), np.int32)
        _place(time, level.take(used), self._cuts, self._bin_of, piece, bins)
        factions = _coded(rows["faction"])
        names = factions.dictionary[:_MOST_FACTIONS].to_pylist()
        person = _people(rows).take(used) if "character" in self.columns else np.zeros(0, np.int32)
        return Sightings(
            rows,
            used,
            guild=text_keys(*identity).take(used),
            time=time,
            slice=piece,
            bin=bins,
            person=person,
            sampled=np.flatnonzero(person & self._sampling_bits == 0),
            faction=np.minimum(_filled(factions.indices, len(names)).take(used), len(names), dtype=np.int32),
            factions=names,
            kinds=_coded(rows["observed_as"]).dictionary.to_pylist() if "observed_as" in rows.column_names else [],
            realms=spellings,
        )


def _is_filled(column: Any) -> NDArray[np.bool_]:
    """NumPy unpacks bits many times as fast as Arrow."""
    flags = pc.is_valid(column).combine_chunks()
    bits = np.frombuffer(flags.buffers()[1], np.uint8)
    return np.unpackbits(bits, count=flags.offset + len(flags), bitorder="little")[flags.offset :].view(bool)


def _people(rows: pa.Table) -> NDArray[np.int32]:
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
    times: Keys, levels: NDArray[np.int32], cuts: Keys, bin_of: Keys, slices: NDArray[np.int32], bins: NDArray[np.int32]
) -> None:
    """A row is usually in the slice of the row before."""
    piece = 0
    for row, time in enumerate(times):
        if (piece < len(cuts) and cuts[piece] <= time) or (piece > 0 and cuts[piece - 1] > time):
            piece = int(np.searchsorted(cuts, time, "right"))
        slices[row], bins[row] = piece + (time == NO_TIME), bin_of[levels[row]]
