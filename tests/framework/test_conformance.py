"""The built-in workflows, analyses, sections and simulators pass the kit, and it can fail."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import playfield
from playfield.conformance import studies
from playfield.plugin.catalog import installed
from playfield_plugins.formats.positions import PositionTable
from support.census import simulated
from support.events_alone import deaths

# The workflow and options under which each plugin is at home, where `regions` or `guilds` as they are will not do.
HOMES = {
    "methods": ("regions", {"method": "desicom,kmeans"}),
    "range-of-k": ("regions", {"k": "2-3"}),
    "styles": ("styles", {}),
    "changes": ("regions", {"compare": "Build"}),
    "change-map": ("regions", {"compare": "Build"}),
    "columns": ("regions", {"compare": "Build"}),
    **dict.fromkeys(["scout", "rounds", "counter-strike-rules", "series"], ("scout", {})),
    **dict.fromkeys(["round-strips", "squad-habits", "scoreboard"], ("scout", {})),
    **dict.fromkeys(["sessions", "players", "funnel", "early-play"], ("sessions", {})),
    **dict.fromkeys(["session-ends", "session-survival", "session-places"], ("sessions", {})),
    **{
        name: ("tactics", {})
        for name in ["tactics", "playback", "moments", "rotations", "item-control", "fights", "phases", "set-ups"]
    },
}
# These need a stored run, a census of careers, or a table of their own, and are checked where those are made.
ELSEWHERE = ("new-ground", "guild-stories", "win-chances")
PLUGINS = [
    plugin
    for role in ("workflow", "analysis", "section")
    for plugin in installed().all(role)
    if plugin.name not in ELSEWHERE and ".tabular.archetypes" not in plugin.__module__
]


class EventTable(PositionTable):
    """A log of events, which no hook offers as such."""

    name, gives = "event-table", "events"


class WithoutTracks(playfield.Workflow):
    """What `regions` falls back on."""

    name = "without-tracks"

    def plan(self):
        regions = installed().create("workflow", "regions", compare="player").plan()
        return replace(regions.fallback, sources=[playfield.Use(EventTable)])


@pytest.fixture(scope="module")
def sample_for(bots, tmp_path_factory, request):
    def sample(plugin):
        if plugin.name in ("changes", "change-map", "columns"):
            return sorted(request.getfixturevalue("samples").glob("cases/playtest/*/session_0[0-3]_*"))
        if plugin.name.startswith("event-"):
            return folder / "deaths.parquet"
        if plugin.name == "set-ups":
            return request.getfixturevalue("samples") / "counter-strike/de_nuke.parquet"
        return folder / "a.parquet" if ".guilds" in plugin.__module__ else bots

    folder = tmp_path_factory.mktemp("kit")
    parquet.write_table(simulated(observations=10_000, guilds=60)[0].table("census"), folder / "a.parquet")
    events = pa.concat_tables(deaths(np.random.default_rng(0), 20, player=name) for name in "ab")
    parquet.write_table(events.select(["player", "event", "x", "y"]), folder / "deaths.parquet")
    with pytest.MonkeyPatch.context() as patch:  # one registry for all, so that steps are reused
        start = studies.Trials.__init__
        patch.setattr(studies.Trials, "__init__", lambda self, sample, using, _: start(self, sample, using, folder))
        yield sample


@pytest.mark.parametrize("plugin", PLUGINS, ids=lambda plugin: f"{plugin.role} {plugin.name}")
def test_built_ins_conform(plugin, sample_for):
    usual = ("guilds", {"k": 2, "method": "kmeans"}) if ".guilds" in plugin.__module__ else ("regions", {})
    flow, options = HOMES.get(plugin.name, usual)
    options = options if flow == "guilds" else options | {"waypoints": 60}
    using = [WithoutTracks() if plugin.name.startswith("event-") else installed().create("workflow", flow, **options)]
    using += [installed().create("analysis", "scores")] * (plugin.name == "scores")
    playfield.check_plugin(using[0] if plugin.role == "workflow" else plugin(), sample_for(plugin), using=using)


def test_built_in_simulators_conform():
    for simulator in installed().all("simulator"):
        small = {"players": 20} if simulator.name == "game" else {"observations": 5000}
        playfield.check_plugin(simulator(**small))


def test_a_section_that_lets_names_become_markup_is_found(sample_for):
    class Careless(playfield.Section):
        """Lists the players."""

        name, needs = "careless", ("players",)

        def render(self, view):
            return " ".join(view.table("players")["player"].to_pylist())

    with pytest.raises(AssertionError, match="not true that:\n- it escapes the names"):
        playfield.check_plugin(Careless(), sample_for(Careless))
