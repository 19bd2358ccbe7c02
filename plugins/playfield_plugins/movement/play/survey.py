"""What must be known of all the play before any of it can be chosen."""

from dataclasses import dataclass, field

import numpy as np

from playfield import Result
from playfield_plugins.movement.play.company import Company
from playfield_plugins.movement.play.cubes import are_among, cubes_at
from playfield_plugins.movement.play.results import Results
from playfield_plugins.movement.play.stoppages import Stoppages
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.filtering import Settled


@dataclass(frozen=True)
class Survey:
    """It is stored in the featurizer's state, so every field is plain JSON."""

    speed: float
    """The running speed: the median while moving. Thresholds follow it, so any unit of length will do."""
    floor: float | None
    """The height of the lowest ground."""
    starts: dict[str, float]
    """The time of each recording's first sample."""
    rows: dict[str, int]
    """How many rows of `play` each recording has."""
    samples: int
    """Of the tracks."""
    seconds: float

    followed_recordings: list[str]
    briefly_followed: list[str]
    """Recordings that follow players for too short a time to rest on them."""
    players: list[str]
    """Those that the options ask for, as the data spells them; and likewise the next two."""
    teams: list[str]
    where: Settled

    only_warmup: bool
    time_outs: Stoppages
    warmups: Stoppages
    """Those that are left out."""

    columns: list[str]
    has_places: bool
    game_types: list[str]
    """The commonest first."""
    up: str
    """Which of the log's own axes became z."""
    runs_down: bool
    """Seen from above, whether y runs down the page."""
    engine_is_unknown: bool

    absent_values: list[str] = field(default_factory=list)
    """A warning for each that `where` names and this map lacks."""
    results: Results = field(default_factory=dict)
    """Who won, and each player's squad, if `where` asks."""
    company: Company = field(default_factory=dict)
    """The rounds of the players that the options name."""
    only_bots: bool = False
    """Whether all the chosen play is bots', who are then kept."""
    new_ground: list[list[int]] = field(default_factory=list)
    """If the waypoints are a stored run's: the cubes of play that it never saw."""
    cube_side: float = 1.0

    @classmethod
    def of(cls, state: Result) -> "Survey":
        return cls(**state.values["survey"])

    @property
    def all_conditions(self) -> Settled:
        """`where`, and the players and teams as further ones."""
        players = [("player", "=", name) for name in self.players]
        teams = [("team", "=", name) for name in self.teams]
        return [*self.where, *players, *teams]

    @property
    def lowest_ground(self) -> float:
        return -np.inf if self.floor is None else self.floor

    @property
    def usual_wait(self) -> float:
        """From one sample of the tracks to the next."""
        return self.seconds / self.samples

    def on_new_ground(self, positions: Floats) -> Flags:
        if not self.new_ground:
            return np.zeros(len(positions), bool)
        return are_among(cubes_at(positions, self.cube_side), np.array(self.new_ground))
