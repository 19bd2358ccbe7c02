"""Living samples, cut into segments wherever one sample does not lead to the next."""

import numpy as np
import pyarrow as pa

from playfield_plugins.common.arrays import Flags
from playfield_plugins.common.tracks import track_table
from playfield_plugins.quake3.events import deaths
from playfield_plugins.quake3.levels import Level
from playfield_plugins.quake3.samples import Samples

_RESTART_FLAG = 4
_LONGEST_GAP_MS = 1000  # beyond this, snapshots were lost and anything may have happened


def tracks_of(level: Level, samples: Samples, recording: str) -> pa.Table:
    entries = level.roster.entries(samples.client, samples.snapshot)
    continues = _continues(level, samples)
    continues[1:] &= np.diff(level.roster.stays[entries]) == 0
    teleport = continues & (samples.teleport_bit != np.roll(samples.teleport_bit, 1))

    alive = np.flatnonzero(samples.alive)
    snapshot, entries = samples.snapshot[alive], entries[alive]
    return track_table(
        ~continues[alive],
        level.players["time"][snapshot] / 1000,
        samples.position[alive],
        recording=recording,
        map=level.map,
        player=pa.array(level.roster.names).take(entries),
        followed=samples.followed[alive],
        teleport=teleport[alive],
        team=pa.array(level.roster.teams, pa.string()).take(entries),
        warmup=level.warmup[snapshot],
    )


def _continues(level: Level, samples: Samples) -> Flags:
    """For each sample, whether the player really moved to it from the one before."""
    players = level.players
    step = np.diff(players["time"].astype(np.int64), prepend=0)
    same_game = (step >= 0) & (step <= _LONGEST_GAP_MS)
    same_game[1:] &= np.diff(players["snapshot_flags"] & _RESTART_FLAG) == 0
    same_game[1:] &= level.warmup[1:] == level.warmup[:-1]  # CPMA respawns everyone without a restart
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
