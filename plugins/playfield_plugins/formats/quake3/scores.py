"""The scores and captures of a match, and whose they are."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from playfield_plugins.formats.quake3.configstrings import without_colours
from playfield_plugins.formats.quake3.frags import count_frags
from playfield_plugins.formats.quake3.levels import Level
from playfield_plugins.formats.quake3.matches import Match
from playfield_plugins.formats.quake3.standings import LAG_MS, NOBODY, Feat, Standing, followed_score, standings_of
from playfield_plugins.formats.quake3.wire import CLIENTS

_CAPTURE_MESSAGE = re.compile(rb'(?i)(?:print|cp) "([^"]*(?:captured the|scores: capture)[^"]*)')


@dataclass(frozen=True)
class Scores:
    changes: list[Feat]
    """Also a score other than 0 at the start of the recording."""
    captures: list[Feat]
    final: list[int]
    """The two best, or the teams', with the higher first."""


def scores_of(level: Level, match: Match) -> Scores:
    standings = standings_of(level, match)
    if not standings:
        return Scores([], [], [])
    final = sorted((score for score in standings[-1].scores if score != NOBODY), reverse=True)
    if not level.game.type.has_teams:
        return Scores(_player_scores(level, match, standings), [], final)
    changes = [
        Feat(now.snapshot, team=team, value=score)
        for before, now in pairwise([Standing(0, (0, 0)), *standings])
        for team, old, score in zip(("red", "blue"), before.scores, now.scores, strict=True)
        if score not in (old, NOBODY)
    ]
    return Scores(changes, _captures(level, standings), final)


def _player_scores(level: Level, match: Match, standings: list[Standing]) -> list[Feat]:
    """Counted from the deaths for as long as that gives the announced scores. After that, as announced."""
    counted, agreed = count_frags(level, match, standings) if level.game.type.scored_by == "frags" else ([], 0)
    if not agreed:
        return _as_announced(level, match, [Standing(0, (0, 0)), *standings])
    return counted + _as_announced(level, match, standings[agreed - 1 :])


def _as_announced(level: Level, match: Match, standings: list[Standing]) -> list[Feat]:
    """Each new score, with a player only if it is the followed one's, whose score has just become that."""
    changes = []
    for before, now in pairwise(standings):
        earlier = max(int(level.time.searchsorted(level.time[now.snapshot] - LAG_MS)), match.first)
        was_followed, old = followed_score(level, min(earlier, now.snapshot))
        followed, new = followed_score(level, now.snapshot)
        for score in (Counter(now.scores) - Counter(before.scores)).keys() - {NOBODY}:
            is_own = followed == was_followed and old != new == score
            changes.append(Feat(now.snapshot, min(followed, CLIENTS) if is_own else CLIENTS, value=score))
    return changes


def _captures(level: Level, standings: list[Standing]) -> list[Feat]:
    scored_by = level.game.type.scored_by
    if scored_by not in ("captures", "strikes"):
        return []
    messages = [(level.time[snapshot], match[1]) for snapshot, match in level.commands(_CAPTURE_MESSAGE)]
    captures = []
    for before, now in pairwise(standings):
        said = [text for time, text in messages if abs(time - level.time[now.snapshot]) <= LAG_MS]
        for team, old, score in zip(("red", "blue"), before.scores, now.scores, strict=True):
            if score > old != NOBODY and (said or scored_by == "captures"):
                captures.append(Feat(now.snapshot, _named_in(level, b" ".join(said), team, now.snapshot), team))
    return captures


def _named_in(level: Level, message: bytes, team: str, snapshot: int) -> int:
    """The member of the team whom the message says to have captured; of names that end alike, the longest."""
    text = without_colours(message.decode(level.protocol.encoding, "replace"), long_marks=True)
    roster = level.roster
    members = {client: roster.names[e] for client, e in roster.playing(snapshot).items() if roster.teams[e] == team}
    named = [client for client, name in members.items() if re.search(rf"(?<!\w){re.escape(name)} captured", text)]
    is_shared = any(name.startswith(f"{members[client]} (") for client in named for name in members.values())
    return CLIENTS if is_shared else max(named, key=lambda client: len(members[client]), default=CLIENTS)
