"""Whose each of awpy's rows is, and the living among them."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield.words import counted
from playfield_plugins.formats.counter_strike.rounds import SIDES
from playfield_plugins.formats.people import Stay, distinct_names
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

Identity = tuple[int, str]  # a Steam ID, which is 0 for every bot, and a name


@dataclass(frozen=True)
class Bodies:
    """The samples of living players, in order of player and tick."""

    names: list[str]
    person_of: dict[Identity, int]
    person: Indexes
    tick: Indexes
    position: Floats
    side: Indexes
    place: pa.Array
    dies: Flags
    """The player is dead in the next tick."""

    def name_of(self, steamid: int | None, name: str | None) -> str | None:
        """For events, which may give the name but not the ID that the ticks have, or the other way round."""
        if (person := self.person_of.get((steamid or 0, name or ""))) is not None:
            return self.names[person]
        by_name = [person for (_, known), person in self.person_of.items() if name and known == name]
        by_id = [person for (known, _), person in self.person_of.items() if steamid and known == steamid]
        return next((self.names[person] for person in by_id + by_name), name or None)


def living_bodies(ticks: pa.Table, notes: list[str]) -> Bodies:
    tick, side = ticks["tick"].to_numpy(), ticks["team_num"].fill_null(0).to_numpy()
    position = np.column_stack([ticks[axis].to_numpy() for axis in "XYZ"])
    life_state = ticks["m_lifeState"].fill_null(-1).to_numpy()
    in_play = np.isin(side, list(SIDES))
    alive = in_play & (life_state == 0) & np.isfinite(position).all(axis=1)

    identities, identity = _identities(ticks)
    is_known = np.array([any(pair) for pair in identities], bool)[identity]
    rows = np.flatnonzero(alive & is_known)
    names, person_of = _people(identities, identity[rows], tick[rows])
    person = np.array([person_of.get(pair, -1) for pair in identities], np.intp)[identity]
    rows = rows[np.lexsort((tick[rows], person[rows]))]
    twice = (np.diff(person[rows]) == 0) & (np.diff(tick[rows]) == 0)
    rows = rows[~(np.append(twice, False) | np.append(False, twice))[: len(rows)]]
    if lost := int(alive.sum()) - len(rows):
        notes.append(f"left out {counted(lost, 'sample')} of bodies that have no player, or share one.")

    moment = np.unique(tick, return_inverse=True)[1] * (len(names) + 1) + person
    dead = moment[in_play & (life_state > 0) & (person >= 0)]
    next_moment = moment[rows] + len(names) + 1
    dies = np.isin(next_moment, dead) & ~np.isin(next_moment, moment[rows])
    place = pc.dictionary_encode(ticks["m_szLastPlaceName"].combine_chunks()).take(rows)
    return Bodies(names, person_of, person[rows], tick[rows], position[rows], side[rows], place, dies)


def _identities(ticks: pa.Table) -> tuple[list[Identity], Indexes]:
    ids = pc.dictionary_encode(ticks["steamid"].fill_null(0).combine_chunks())
    names = pc.dictionary_encode(ticks["name"].fill_null("").combine_chunks())
    width = len(names.dictionary)
    pairs = pc.dictionary_encode(pa.array(ids.indices.to_numpy().astype(np.int64) * width + names.indices.to_numpy()))
    distinct = (divmod(pair, width) for pair in pairs.dictionary.to_pylist())
    identities = [(ids.dictionary[i].as_py(), names.dictionary[n].as_py().strip()) for i, n in distinct]
    return identities, pairs.indices.to_numpy()


def _people(identities: list[Identity], identity: Indexes, tick: Indexes) -> tuple[list[str], dict[Identity, int]]:
    """One Steam ID is one person under any name, unless those names are alive at once.

    That happens when someone takes over a bot: awpy then gives the bot's whole past their ID.
    """
    order = np.argsort(identity, kind="stable")
    present, firsts = np.unique(identity[order], return_index=True)
    seen = {identities[i]: ticks for i, ticks in zip(present, np.split(tick[order], firsts[1:]), strict=False)}
    people: dict[int | str, list[Identity]] = defaultdict(list)
    for steamid, name in sorted(seen, key=lambda pair: -len(seen[pair])):
        is_other = not steamid or any(np.isin(seen[steamid, name], seen[own]).any() for own in people.get(steamid, []))
        people[name if is_other else steamid].append((steamid, name))
    # Everyone stays for the whole match, so that two people of one name never become one.
    stays = [Stay("unknown", start=0, end=1) for _ in people]
    for stay, pairs in zip(stays, people.values(), strict=True):
        stay.names.update({name: len(seen[steamid, name]) for steamid, name in pairs if name})
    return distinct_names(stays), {pair: number for number, pairs in enumerate(people.values()) for pair in pairs}
