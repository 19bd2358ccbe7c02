"""From the counts to the table of guilds and the matrix of their histograms."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Features, InputError, Result
from playfield.words import counted, listed
from playfield_plugins.guilds.histograms.cells import Cells, row_sums, scaled
from playfield_plugins.guilds.histograms.counting import GuildCounts
from playfield_plugins.guilds.histograms.grouping import choose_grouping, groups_of
from playfield_plugins.guilds.histograms.members import Members
from playfield_plugins.guilds.histograms.params import HistogramParams
from playfield_plugins.guilds.histograms.sightings import NO_TIME
from playfield_plugins.guilds.histograms.survey import bin_table
from playfield_plugins.numerics.arrays import Flags, Indexes
from playfield_plugins.numerics.spellings import other_spellings, respelt

_MOST_DOUBLE_CELLS = 1 << 24  # a larger matrix is kept in single precision
_FEW_SIGHTINGS = 3  # of the average character; with more, saves were frequent


def guild_features(state: Result, tally: GuildCounts, params: HistogramParams) -> Features:
    if not (total := tally.guilds.count):
        raise InputError("Nobody in the census is in a guild.")
    order = np.argsort(tally.cell_guild[: tally.cells.count], kind="stable")  # histograms then read memory in order
    guild, piece = tally.cell_guild[order], tally.cell_slice[order]
    cells = Cells(tally.counts()[order], guild, piece, total)
    sightings = np.bincount(guild, row_sums(cells.counts), total).astype(np.int64)
    analysed = np.asarray(tally.people[:total].all(axis=1))
    if analysed.sum() < 2:
        advice = "Lower the least size with --set min_size=1." if total > 1 else "Add more files."
        raise InputError(
            f"Archetypes need several guilds, but of {counted(total, 'guild')} only {analysed.sum()} "
            f"has {counted(params.min_size, 'character')} or more. {advice}"
        )
    first, last = tally.span[:total].T
    guilds = pa.concat_tables(tally.names).select(["guild", "region", "realm"]).combine_chunks()
    replaced = other_spellings(tally.realms, {})
    guilds = guilds.set_column(2, "realm", respelt(guilds["realm"], replaced))
    guilds = guilds.append_column("faction", _usual_factions(tally))
    grouping, warnings = choose_grouping(guilds.filter(analysed), params.compare)
    if replaced:
        warnings.append(f"Took the realm {listed([f'{old!r} as {new!r}' for old, new in replaced.items()], 8)}.")
    for name, column in {
        "group": groups_of(guilds, grouping),
        "observations": pa.array(sightings),
        "first_seen": pa.array(first, pa.timestamp("ms"), mask=first == NO_TIME),
        "last_seen": pa.array(-last, pa.timestamp("ms"), mask=first == NO_TIME),
        "analysed": pa.array(analysed),
    }.items():
        guilds = guilds.append_column(name, column)

    bins = bin_table(state.values["edges"], state.values["caps"])
    precision = np.float64 if analysed.sum() * len(bins) <= _MOST_DOUBLE_CELLS else np.float32
    if "last sighting" in tally.kinds and len(tally.timeline.windows) > 1:
        warnings.append(
            "A CensusPlus save keeps only each character's last sighting, so early windows lean towards those who "
            "stopped playing, and change over time may be no more than that. Frequent saves lessen it."
        )
    members = Members.of(np.vstack(tally.sample), len(bins))
    is_overwritten = "last sighting" in tally.kinds and members.counts.sum() <= _FEW_SIGHTINGS * len(members.guild)
    used = guilds if analysed.all() else guilds.filter(analysed)
    pa.default_memory_pool().release_unused()  # memory peaks with the matrix
    return Features(
        matrix=scaled(cells.histograms(np.flatnonzero(analysed)), state.values["scale"], precision).toarray(),
        rows=used.select(["guild", "region", "realm", "faction"]),
        columns=bins,
        bulk={"guilds": guilds},
        arrays={"cell_counts": cells.counts, "cell_guild": guild, "cell_slice": piece}
        | {"member_counts": members.counts, "member_guild": members.guild},
        values={"grouping": grouping, "min_size": params.min_size, "synthetic": "synthetic" in tally.kinds}
        | {"clump": members.clump, "turnover": members.turnover, "last_sightings_only": bool(is_overwritten)},
        metrics={"guilds": int(analysed.sum()), "observations": int(sightings[analysed].sum())},
        findings=[_what_was_used(state, used, total, params.min_size, "synthetic" in tally.kinds)],
        warnings=warnings,
        ledger=_ledger(state, sightings, analysed, params.min_size),
    )


def _ledger(state: Result, sightings: Indexes, analysed: Flags, min_size: int) -> dict[tuple[str, str], float]:
    too_high = state.values["too_high"]
    counts = {
        "used": sightings[analysed].sum(),
        f"in a guild of under {min_size} characters": sightings[~analysed].sum(),
        f"above level {state.values['edges'][-1] - 1}": too_high,
        "in no guild": state.values["observations"] - too_high - sightings.sum(),
    }
    return {("rows", reason): count for reason, count in counts.items()}


def _usual_factions(tally: GuildCounts) -> pa.Array:
    """Where factions mix, a guild is filed under both; it goes with the one that it was seen under most."""
    names = sorted(tally.factions)
    sightings = tally.by_faction[: tally.guilds.count, [0, *(tally.factions.index(name) + 1 for name in names)]]
    sightings[:, 0] = 0  # so that a guild has no faction only if it was never seen under one
    return pa.array([None, *names], pa.string()).take(sightings.argmax(axis=1))


def _what_was_used(state: Result, used: pa.Table, seen: int, min_size: int, synthetic: bool) -> str:
    everything = state.values["observations"]
    text = f"This rests on {counted(len(used), 'synthetic guild' if synthetic else 'guild')}"
    if min_size > 1:
        text += f" with {min_size} or more characters (of {seen:,} seen)"
    text += f", which hold {pc.sum(used['observations']).as_py():,} of the {everything:,} observations"
    if state.values["start"] is None:
        return f"{text}. The data has no times."
    start, end = np.array([state.values["start"], state.values["end"]], "datetime64[ms]").astype("datetime64[D]")
    return f"{text} made {f'on {start}' if start == end else f'from {start} to {end}'}."
