"""A synthetic census with a known truth, since no real one of several years is at hand to test evolution on."""

from collections.abc import Iterator

from pydantic import Field

from playfield import Batch, Seed, Simulator, hookimpl


class WorldParams(Simulator.Params):
    observations: int = Field(default=1_000_000, ge=1, description="How many rows.")
    realms: int = Field(default=4, ge=1, le=10_000, description="How many realms in each region.")
    effort: float = Field(default=1, gt=0, description="How often US is scanned, relative to EU.")
    seed: Seed = 0


class CensusParams(WorldParams):
    guilds: int | None = Field(default=None, ge=1, description="How many guilds; else one for every 200 rows.")
    characters: int | None = Field(default=None, ge=1, description="How many characters; else 13 for each guild.")
    difference: float = Field(
        default=0, ge=0, le=0.5, description="The share of US guilds that are made endgame guilds, beyond EU's."
    )


class CareerParams(WorldParams):
    guilds: int | None = Field(
        default=None, ge=1, le=1_000_000, description="How many guilds; else one for every 1,000 rows."
    )


class SyntheticCensus(Simulator):
    """Four years of EU and US, in which starter guilds grow rarer and endgame guilds more common."""

    name = "census"
    gives = "census"
    Params = CensusParams
    params: CensusParams

    def generate(self) -> Iterator[Batch]:
        from playfield_plugins.guilds.simulator.bands import BandWorld

        return BandWorld(self.params).batches(self.params.observations)


class SyntheticCareers(Simulator):
    """Four years in which characters level up and pile up at each cap, and guilds follow the paper's eight careers."""

    name = "careers"
    gives = "census"
    Params = CareerParams
    params: CareerParams

    def generate(self) -> Iterator[Batch]:
        from playfield_plugins.guilds.simulator.careers import CareerWorld

        return CareerWorld(self.params).batches(self.params.observations)


@hookimpl
def playfield_simulators() -> list[type[Simulator]]:
    return [SyntheticCensus, SyntheticCareers]
