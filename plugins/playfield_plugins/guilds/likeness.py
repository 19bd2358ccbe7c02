"""Whether guilds differ at all: are guild-mates nearer in level than characters of a realm drawn at random?"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from playfield_plugins.guilds.histograms.cells import scaled
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Indexes, squared_lengths

_SHUFFLES = 299
_LEAST_MEMBERS, _MOST_MEMBERS, _MOST_OF_A_GUILD = 20, 4000, 40


class Likeness(NamedTuple):
    members: int
    explained: float
    """The share of the variance among characters that their guilds explain, beyond what chance does."""
    p_value: float


def likeness(model: GuildModel, random: np.random.Generator) -> Likeness | None:
    """Characters are shuffled whole, with all their sightings. None if too few are known."""
    chosen = _guild_mates(model, random)
    if len(chosen) < _LEAST_MEMBERS:
        return None
    guild = model.members.guild[chosen]
    realm = model.codes("realm")[guild]
    chosen, guild, realm = (own[np.argsort(realm, kind="stable")] for own in (chosen, guild, realm))
    places = model.bins["from_level"].to_numpy() // 10 * 2 + np.asarray(model.bins["cap"])
    levels = (scaled(model.members.counts[chosen], "shares") @ _sums_by(places).T).toarray()
    by_realm, by_guild = _sums_by(realm), _sums_by(guild)
    levels -= by_realm.T @ (by_realm @ levels / by_realm.sum(axis=1)[:, None])
    sizes = by_guild.sum(axis=1)

    def between(order: Indexes) -> float:
        return float(squared_lengths(by_guild @ levels[order]) @ (1 / sizes))

    observed = between(np.arange(len(chosen)))
    by_chance = np.array([between(np.argsort(realm + random.random(len(realm)))) for _ in range(_SHUFFLES)])
    explained = (observed - by_chance.mean()) / max(np.vdot(levels, levels) - by_chance.mean(), 1e-9)
    return Likeness(len(chosen), max(explained, 0.0), (np.sum(by_chance >= observed - 1e-9) + 1) / (_SHUFFLES + 1))


def _guild_mates(model: GuildModel, random: np.random.Generator) -> Indexes:
    """Some of the sampled members of analysed guilds, several from each."""
    guild = model.members.guild
    sizes = np.bincount(guild, minlength=len(model.guilds))
    members = np.flatnonzero((sizes[guild] > 1) & np.asarray(model.guilds["analysed"])[guild])
    members = members[random.random(len(members)) * sizes[guild[members]] < _MOST_OF_A_GUILD]
    in_turn = np.argsort(random.permutation(len(sizes))[guild[members]], kind="stable")
    return members[in_turn[:_MOST_MEMBERS]]


def _sums_by(labels: Indexes) -> "sparse.csr_array[np.float64]":
    """The matrix that adds up the rows with the same label."""
    return sparse.csr_array((np.ones(len(labels)), (np.unique(labels, return_inverse=True)[1], np.arange(len(labels)))))
