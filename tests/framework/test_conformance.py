"""The built-in workflows, analyses, sections and simulators pass the kit, and it can fail."""

import pytest
from pyarrow import parquet

import playfield
from playfield.conformance import studies
from playfield.plugin.catalog import installed
from support.census import simulated

# The workflow and options under which each plugin is at home, where the defaults of none will do.
HOMES = {
    "methods": ("regions", {"method": "desicom,kmeans"}),
    "range-of-k": ("regions", {"k": "2-3"}),
    "choose-k": ("regions", {}),
    "styles": ("styles", {}),
    **dict.fromkeys(["moments", "rotations", "item-control", "fights", "phases"], ("tactics", {})),
    "set-ups": ("tactics", {}),
}


@pytest.fixture(scope="module")
def sample_for(bots, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    parquet.write_table(simulated(observations=10_000, guilds=60)[0].table("census"), folder / "a.parquet")
    with pytest.MonkeyPatch.context() as patch:  # one registry for all, so that steps are reused
        start = studies.Trials.__init__
        patch.setattr(studies.Trials, "__init__", lambda self, sample, using, _: start(self, sample, using, folder))
        yield lambda plugin: folder / "a.parquet" if ".guilds" in plugin.__module__ else bots


@pytest.mark.parametrize("role", ["workflow", "analysis", "section"])
def test_built_ins_conform(role, sample_for):
    for plugin in installed().all(role):
        if ".tabular.archetypes" in plugin.__module__:  # they need a table, so tests/tabular checks them
            continue
        flow, options = HOMES.get(
            plugin.name, ("guilds", {"k": 2, "method": "kmeans"}) if ".guilds" in plugin.__module__ else (None, {})
        )
        using = [installed().create("workflow", flow, **options)] if flow else []
        using += [installed().create("analysis", plugin.name)] if plugin.name in ("scores", "playback") else []
        playfield.check_plugin(plugin(), sample_for(plugin), using=using)


def test_built_in_simulators_conform():
    for simulator in installed().all("simulator"):
        playfield.check_plugin(simulator(observations=5000))


def test_a_section_that_lets_names_become_markup_is_found(sample_for):
    class Careless(playfield.Section):
        """Lists the players."""

        name, needs = "careless", ("players",)

        def render(self, view):
            return " ".join(view.table("players")["player"].to_pylist())

    with pytest.raises(AssertionError, match="not true that:\n- it escapes the names"):
        playfield.check_plugin(Careless(), sample_for(Careless))
