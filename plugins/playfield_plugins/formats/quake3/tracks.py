"""Living samples, cut into segments wherever one sample does not lead to the next."""

import numpy as np
import pyarrow as pa

from playfield_plugins.formats.quake3.events import deaths
from playfield_plugins.formats.quake3.levels import Level
from playfield_plugins.formats.quake3.matches import MatchState
from playfield_plugins.formats.quake3.samples import Samples
from playfield_plugins.formats.tracks import track_table
from playfield_plugins.numerics.arrays import Flags

_LONGEST_GAP_MS = 1000  # beyond this, snapshots were lost and anything may have happened


def tracks_of(level: Level, state: MatchState, samples: Samples, recording: str) -> pa.Table:
    entries = level.roster.entries(samples.client, samples.snapshot)
    continues = _continues(level, state, samples)
    continues[1:] &= np.diff(level.roster.stays[entries]) == 0
    teleport = continues & (samples.teleport_bit != np.roll(samples.teleport_bit, 1))
    # Being put on a spawn point for the next round flips the same bit as a teleporter does.
    placed = teleport & state.between_rounds[samples.snapshot]
    continues, teleport = continues & ~placed, teleport & ~placed

    alive = np.flatnonzero(samples.alive)
    snapshot, entries = samples.snapshot[alive], entries[alive]
    return track_table(
        ~continues[alive],
        level.time[snapshot] / 1000,
        samples.position.T.take(alive, axis=1).T,
        recording=recording,
        map=level.map,
        player=pa.array(level.roster.names).take(entries),
        followed=samples.followed[alive],
        teleport=teleport[alive],
        team=pa.array(level.roster.teams, pa.string()).take(entries),
        warmup=state.warmup[snapshot],
        paused=state.paused[snapshot],
        clock=state.clock[snapshot],
        round=state.rounds_at(snapshot),
    )


def _continues(level: Level, state: MatchState, samples: Samples) -> Flags:
    """For each sample, whether the player really moved to it from the one before."""
    players = level.players
    step = np.diff(level.time, prepend=level.time[:1])
    same_game = (step >= 0) & (step <= _LONGEST_GAP_MS) & ~level.restarts
    # A match or round can start without a restart, and not every new spawn flips the teleport bit.
    same_game[1:] &= (state.warmup[1:] == state.warmup[:-1]) & (state.round[1:] == state.round[:-1])
    respawned = np.diff(players["spawns"], prepend=0) != 0

    now = samples.snapshot[1:]
    continues = np.zeros(len(samples.snapshot), bool)
    continues[1:] = (
        (np.diff(samples.client) == 0)
        & (np.diff(samples.snapshot) == 1)
        & samples.alive[1:]
        & samples.alive[:-1]
        & same_game[now]
        & ~(samples.followed[1:] & samples.followed[:-1] & respawned[now])
    )
    # A death and the respawn can both fall between two snapshots.
    died = deaths(level)
    victims = samples.find(died["other"], died["snapshot"])
    continues[victims[victims >= 0]] = False
    return continues
