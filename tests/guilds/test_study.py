"""The whole study: on planted truth, where the answer is known, and on real censuses."""

import numpy as np
import pyarrow.compute as pc
import pytest
from pyarrow import csv, parquet

from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.survival import kaplan_meier
from support.browser import LAPTOP, PHONE, assert_all_drawn
from support.census import analysis, census, sightings, simulated, study_of
from support.studies import run_study

QUICK = {"resamples": 3}
WRATH = "censusplusclassic-wrath-us-2022-09-13.zip"
TURTLE = ["censusplus-turtle-2021-12-25.lua.gz", "censusplus-turtle-2022-01-24.lua.gz"]


@pytest.fixture(scope="module")
def study():
    return study_of(simulated(observations=600_000, guilds=3000)[0])


@pytest.fixture(scope="module")
def evolution(study):
    return analysis("evolution", study)


@pytest.fixture(scope="module")
def planted(study, evolution):
    truth = study.data.table("truth")
    kind_of = dict(zip(truth["guild"].to_pylist(), truth["kind"].to_pylist(), strict=True))
    last = evolution.bulk["coefficients"].filter(pc.field("window") == "4y")
    kinds, leading = np.array([kind_of[name] for name in last["guild"].to_pylist()]), last["archetype"].to_numpy()
    meaning = {n: max(set(kinds), key=kinds[leading == n].tolist().count) for n in set(leading)}
    return meaning, np.mean([meaning[n] for n in leading] == kinds)


@pytest.fixture(scope="module")
def lives(study):
    return analysis("life-cycles", study)


def test_planted_kinds_their_trend_and_their_lifetimes_are_recovered(planted, lives):
    meaning, accuracy = planted
    assert accuracy > 0.95
    assert len(set(meaning.values())) == 4

    def share(kind, period):
        rows = lives.tables["period_shares"].filter((pc.field("group") == "all") & (pc.field("period") == period))
        return sum(row["share"] for row in rows.to_pylist() if meaning[row["archetype"]] == kind)

    assert share("endgame", "2008 Q3") > share("endgame", "2005 Q3") + 0.15
    assert share("starter", "2008 Q3") < share("starter", "2005 Q3") - 0.1
    for kind, mean_life in (("starter", 90), ("endgame", 520)):
        own = [
            row
            for row in lives.tables["lifetimes"].to_pylist()
            if meaning[row["archetype"]] == kind and row["median_days"]
        ]
        median = np.average([row["median_days"] for row in own], weights=[row["guilds"] for row in own])
        assert median == pytest.approx(7 + mean_life * np.log(2), rel=0.25)


def test_the_simulators_claims_are_made_and_its_even_scanning_draws_no_warning(evolution, lives):
    results = [evolution, lives]
    assert {"trend", "growth", "lifetime"} <= {f.topic for result in results for f in result.findings if f.supported}
    assert not any("scann" in warning.lower() for warning in results[1].warnings)


def test_a_period_has_the_coefficients_of_its_own_sightings(study):
    model = GuildModel(study)
    for slices in (model.timeline.periods["2007 Q1"], model.timeline.windows["2y"]):
        guilds, seen, mix = model.during(slices, model.min_size)
        counts = model.cells.histograms(guilds, slices)
        np.testing.assert_array_equal(seen, counts.sum(axis=1))
        np.testing.assert_allclose(mix, model.apply(counts), atol=1e-9)


def differs(**params):
    study = study_of(simulated(observations=40_000, guilds=1000, **params)[0], method="kmeans", k=5)
    return analysis("group-differences", study).tables["comparisons"].to_pylist()[0]


def test_a_planted_difference_is_found_at_unequal_effort():
    found = differs(difference=0.25, effort=0.4)
    assert found["differs"]
    assert 0 < found["low"] < found["distance"] < found["high"]


def test_many_realms_are_resampled_whole():
    assert differs(realms=10)["resampled"] == "realms"


def test_the_censored_are_at_risk_until_they_are_last_seen():
    days = np.array([2, 2, 2, 5, 7, 9.0])
    ended = np.array([True, True, False, False, True, False])
    times, surviving, _ = kaplan_meier(days, ended, "days").columns
    curve = dict(zip(times.to_pylist(), surviving.to_pylist(), strict=True))
    assert (curve[2], curve[7]) == pytest.approx((4 / 6, 4 / 6 * 1 / 2))


def test_an_absence_is_no_disbanding_and_the_living_are_censored():
    seen = {"returns": (0, 200, 395), "gone": (0, 100), "new": (390, 400)}
    rows = [row for name, days in seen.items() for day in days for row in sightings(name, [5, 6], day)]
    lives = analysis("life-cycles", study_of(census(rows), k=1, min_size=1), grace_days=30)
    assert lives.tables["lifetimes"].to_pylist() == [{"archetype": 1, "guilds": 2, "disbanded": 1, "median_days": 100}]


@pytest.fixture(scope="module")
def wrath_run(wow, tmp_path_factory):
    registry = tmp_path_factory.mktemp("wrath") / "registry.db"
    return run_study("guilds", wow / WRATH, registry, report=True, settings=QUICK)


@pytest.fixture
def turtle_run(wow, registry):
    return run_study("guilds", [wow / file for file in TURTLE], registry, report=True, k=3, settings=QUICK)


@pytest.mark.parametrize(("table", "guilds", "seen"), [("guild_lookup", 1025, 18703 - 7402), ("histories", 304, None)])
def test_every_sighting_of_a_real_guild_is_in_its_history(wrath_run, table, guilds, seen):
    stored, run = wrath_run
    totals = stored.table(run, table).group_by(["guild", "realm"]).aggregate([("observations", "sum")])
    analysed = stored.table(run, "guilds").filter(pc.field("analysed"))
    assert len(totals) == guilds
    assert pc.sum(totals["observations_sum"]).as_py() == (seen or pc.sum(analysed["observations"]).as_py())


@pytest.mark.parametrize(("which", "size"), [("wrath_run", LAPTOP), ("turtle_run", PHONE)])
def test_real_censuses_give_a_report_with_fair_warnings(request, browser, which, size):
    stored, run = request.getfixturevalue(which)
    totals = stored.table(run, "shares").group_by(["group", "window"]).aggregate([("share", "sum")])
    np.testing.assert_allclose(totals["share_sum"], 1)
    assert set(stored.table(run, "kinds")["guild"].to_pylist()) < set(stored.table(run, "guilds")["guild"].to_pylist())
    warnings = " ".join(stored.run(run).warnings)
    assert "last sighting" in warnings
    assert ("confounded" in warnings) == (which == "wrath_run")
    assert "section" not in warnings
    with browser.open(stored.run(run).report, size, webgl=False) as page:
        assert_all_drawn(page)


def test_the_papers_raw_counts_are_dominated_by_size(wow, registry):
    stored, run = run_study(
        "guilds", wow / WRATH, registry, preset="paper", guild="nephilim", settings={"resamples": 0}
    )
    assert len(stored.table(run, "features")) == 1025
    assert any("that is guild size" in warning for warning in stored.run(run).warnings)
    assert set(stored.table(run, "featured_guilds")["guild"].to_pylist()) == {"Nephilim"}
    assert sum(stored.table(run, "histories", guild="Nephilim")["observations"].to_pylist()) == 312
    kinds = stored.table(run, "kinds").sort_by("share")
    nearly_empty = kinds["archetype"][-1].as_py()
    assert nearly_empty not in stored.table(run, "featured_guilds")["archetype"].to_pylist()


@pytest.mark.parametrize("method", ["aa", "nmf", "kmeans"])
def test_data_without_times_and_methods_without_shares(wow, registry, method):
    settings = {"columns": {"level": "lvl_end"}, "resamples": 0}
    file = wow / "wowah-2008-per-character.csv.gz"
    stored, run = run_study("guilds", file, registry, report=True, method=method, settings=settings)
    assert stored.table(run, "coefficients")["window"].to_pylist() == ["all"] * 86
    assert ("shares" in stored.tables(run)) == ("plane" in stored.tables(run)) == (method != "nmf")
    assert stored.run(run).warnings == []


def test_stored_archetypes_apply_to_later_data(wow, registry):
    _, first = run_study("guilds", wow / TURTLE[0], registry, k=4, settings={"resamples": 0})
    stored, later = run_study("guilds", wow / TURTLE[1], registry, from_run=first, settings=QUICK)
    assert stored.table(later, "archetypes") == stored.table(first, "archetypes")
    assert stored.table(later, "shares") != stored.table(first, "shares")
    assert not [warning for warning in stored.run(later).warnings if "badly" in warning]


def test_stored_archetypes_that_do_not_fit_are_said_not_to(tmp_path, registry):
    def census_at(name, levels):
        guilds = [sightings(f"G{number}", [levels[number % 2] + number % 3] * 12) for number in range(40)]
        parquet.write_table(census(*guilds).table("census"), tmp_path / name)
        return tmp_path / name

    _, first = run_study("guilds", census_at("a.parquet", (11, 55)), registry, k=2, settings={"resamples": 0})
    stored, later = run_study("guilds", census_at("b.parquet", (31, 41)), registry, from_run=first, settings=QUICK)
    assert "The stored run's archetypes fit these guilds badly" in " ".join(stored.run(later).warnings)


def test_what_the_simulate_command_writes_can_be_studied(command, tmp_path, registry, browser):
    command("simulate", "-o", "a.parquet", "--observations", 30_000, "--guilds", 1800, "--truth", "truth.csv")
    rows = parquet.read_table(tmp_path / "a.parquet")
    assert rows == simulated(observations=30_000, guilds=1800)[0].table("census")
    assert (len(rows), len(csv.read_csv(tmp_path / "truth.csv"))) == (30_000, 1800)
    assert pc.max(rows.filter(pc.field("time") < np.datetime64("2007-01-16", "ms"))["level"]).as_py() == 60
    options = {"preset": "paper", "windows": "90d,1y", "compare": "faction", "k": 2, "settings": {"resamples": 2}}
    stored, run = run_study("guilds", tmp_path / "a.parquet", registry, report=True, **options)
    shares = stored.table(run, "shares")
    assert (set(shares["window"].to_pylist()), set(shares["group"].to_pylist())) == (
        {"90d", "1y"},
        {"all", "Alliance", "Horde"},
    )
    with browser.open(stored.run(run).report, webgl=False) as page:
        assert_all_drawn(page)
        assert "darker cells" in page.inner_text("article")
