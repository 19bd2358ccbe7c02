"""Before and after, new ground, spans of time and falls."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyarrow import parquet

import playfield
from playfield import EVENTS, Batch, Dataset
from playfield.charts import colour
from playfield.words import told_apart
from playfield_plugins.numerics.rows import with_up_axis
from support.browser import PHONE, assert_all_drawn
from support.in_memory import analysed, context_from, playtest, recorded, study_of
from support.playtests import ANNEX, held, session
from support.studies import run_study
from support.tracks import dataset, featurize, line, minutes_by_reason, track


def builds(seed, each, before=None, after=None, names=("0.9", "0.10")):
    random = np.random.default_rng(seed)
    return [
        session(random, f"{build} {number}", Build=build, **(own or {}))
        for build, own in zip(names, (before, after), strict=True)
        for number in range(each)
    ]


def changes(batches, seed=0, waypoints=40):
    return analysed(study_of(batches, seed, waypoints, similarity="flow"), "changes", by="build")


def saved(folder, batches):
    """In one file, which is quicker to read than many."""
    folder.mkdir()
    parquet.write_table(pa.concat_tables(batch.tables["tracks"] for batch in batches), folder / "sessions.parquet")
    return folder


def test_one_session_in_ten_files_is_one_session(samples):
    study = study_of([recorded(samples / "cases/claims/split_session", keep="build")], waypoints=250)
    (finding,) = analysed(study, "changes", by="build").findings
    assert not finding.supported
    assert "the sessions are too few, 1 against 1" in finding


def test_builds_that_were_played_on_different_sides_cannot_be_told_from_them():
    (finding,) = changes(builds(0, 4, {"team": "attack"}, {"team": "defence", "annex": 0.5}), waypoints=12).findings
    assert not finding.supported
    assert "cannot be told apart from the side" in finding


def test_a_new_room_and_fewer_deaths_are_found_where_they_are_in_any_order():
    batches = builds(0, 8, {"deaths": 7}, {"annex": 0.15, "deaths": 0.5})
    result = changes(batches)
    assert {finding.measure for finding in held(result)} == {"time", "traffic", "deaths"}
    assert all(finding.startswith("From Build 0.9 to Build 0.10, ") for finding in result.findings)
    assert all(finding.low <= finding.effect <= finding.high and finding.units == 16 for finding in result.findings)
    cells = [row for row in result.tables["grid_changes"].to_pylist() if row["changed"]]
    rose = [row for row in cells if row["rate_after"] > row["rate_before"]]
    assert min(np.hypot(row["x"] - ANNEX[0], row["y"] - ANNEX[1]) for row in rose) < 120
    assert {row["measure"] for row in rose} == {"time"}
    deaths = [(row["x"], row["y"]) for row in cells if row["measure"] == "deaths"]
    assert np.mean(deaths, axis=0) == pytest.approx((1000, 1000), abs=100)
    again = changes(batches[::-1], seed=3).tables["grid_changes"]
    assert again["total_after"] == result.tables["grid_changes"]["total_after"]
    assert np.mean(np.equal(again["changed"], result.tables["grid_changes"]["changed"])) > 0.98


def test_styles_by_build_says_what_changed_and_names_the_place(tmp_path, registry):
    batches = []
    for batch in builds(0, 5, {"mood": 0}, {"annex": 0.3, "mood": 0}):
        tracks = batch.tables["tracks"]
        place = pc.if_else(pc.greater(tracks["x"], 2300), "Armoury", None)
        batches.append(Batch({"tracks": tracks.append_column("place", place)}))
    folder = saved(tmp_path / "builds", batches)
    stored, run = run_study("styles", folder, registry, compare="Build", waypoints=20, settings={"splits": 0})
    sentences = stored.table(run, "findings", topic="change")["sentence"].to_pylist()
    assert any("time rose in Armoury, from 0.0% to " in sentence for sentence in sentences)


def test_it_takes_four_recordings_of_each():
    (finding,) = changes(builds(0, 4, after={"annex": 0.5})[1:6]).findings
    assert (finding.topic, finding.supported) == ("change", False)
    assert "too few, 3 against 2" in finding
    assert held(changes(builds(0, 4, {"mood": 0}, {"annex": 0.5, "mood": 0})))


def test_groups_that_share_their_recordings_are_swapped_within_them():
    random = np.random.default_rng(0)
    batches = [
        session(random, str(number), player=build, Build=build, annex=annex)
        for number in range(8)
        for build, annex in (("after", 0.3), ("before", 0))
    ]
    lead = changes(batches).findings[0]
    assert lead.supported
    assert lead.startswith("From Build before to Build after")
    assert "swaps the groups within a session" in lead.test


def test_the_playtests_planted_changes_and_their_map(samples, registry, browser):
    folder = samples / "cases/playtest"
    stored, run = run_study("regions", folder, registry, report=True, compare="Build", settings={"splits": 0})
    cells = [row for row in stored.table(run, "grid_changes").to_pylist() if row["changed"]]
    armoury = [row for row in cells if 40 < row["x"] < 54 and 28 < row["y"] < 40]
    assert len(armoury) > 3
    assert all(row["rate_after"] > row["rate_before"] for row in armoury)
    deaths = [row for row in cells if row["measure"] == "deaths"]
    assert deaths
    assert all(48 < row["x"] < 64 and 2 < row["y"] < 10 for row in deaths)
    said = " ".join(stored.table(run, "findings", topic="change")["sentence"].to_pylist())
    assert "(30 and 15 deaths)" in said
    assert set(re.findall(r"around x \S+, (\w)", said)) == {"z"}, "in this log, y is the height"
    with browser.open(stored.run(run).report, PHONE, webgl=False) as page:
        assert_all_drawn(page)
        shades = page.locator("[data-name=changes] > div").evaluate("plot => plot.data.find(t => t.z).z.flat()")
        own = page.locator("[data-name=graph] > div").first.evaluate("plot => plot.data.map(t => t.marker?.color)")
    assert sum(bool(shade) for shade in shades) == len(cells) - len(deaths)
    assert None in shades
    assert not set(own) & set(map(colour, range(1, 17)))


def test_new_ground_is_reported_and_joins_no_region(tmp_path, registry):
    def study(name, batches, **options):
        settings = {"splits": 0} | options.pop("settings", {})
        return run_study(
            "regions",
            saved(tmp_path / name, batches),
            registry,
            waypoints=60,
            similarity="flow",
            settings=settings,
            **options,
        )

    batches = builds(0, 8, after={"annex": 0.15})
    stored, first = study("first", batches[:5])
    _, same = study("same", batches[5:8], from_run=first)
    assert "new_areas" not in stored.tables(same)
    _, grown = study("grown", batches[8:], from_run=first)
    (claim,) = stored.table(grown, "findings", topic="new_ground").to_pylist()
    area = stored.table(grown, "new_areas").to_pylist()[0]
    assert claim["supported"]
    assert claim["low"] < claim["effect"] == pytest.approx(area["share"])
    assert claim["effect"] < claim["high"]
    assert 2400 < area["x"] < ANNEX[0]
    assert sum(stored.table(grown, "regions")["seconds"].to_pylist()) == pytest.approx(8 * 180 - area["seconds"], abs=5)
    _, joined = study("joined", batches[8:], from_run=first, settings={"keep_new_ground": True})
    assert sum(stored.table(joined, "regions")["seconds"].to_pylist()) == pytest.approx(8 * 180, abs=5)
    _, both = study("both", batches[:8], from_run=first, against=tmp_path / "grown")
    assert stored.table(both, "region_changes", name="new ground", measure="time")["changed"].to_pylist() == [True]


def test_a_death_on_new_ground_is_in_no_regions_fights(tmp_path, registry):
    batches = builds(0, 3, after={"annex": 0.15})
    options = {"waypoints": 60, "similarity": "flow", "settings": {"splits": 0}}
    stored, first = run_study("regions", saved(tmp_path / "first", batches[:3]), registry, **options)
    grown = saved(tmp_path / "grown", batches[3:])
    tracks = batches[3].tables["tracks"]
    in_the_old_and_the_new = [int(np.argmin(tracks["x"])), int(np.argmax(tracks["x"]))]
    deaths = tracks.take(in_the_old_and_the_new).select(["recording", "map", "player", "time", "x", "y", "z"])
    parquet.write_table(deaths.append_column("event", [["death"] * 2]), grown / "deaths.parquet")
    _, run = run_study("tactics", grown, registry, from_run=first, **options)
    counted = {row["reason"]: row["count"] for row in stored.table(run, "ledger", what="death").to_pylist()}
    assert counted == {"used": 1, "new ground": 1}
    assert stored.table(run, "fight_regions")["deaths"].to_pylist() == [1]


def test_new_ground_is_placed_in_the_logs_own_axes():
    batches = [
        Batch({"tracks": with_up_axis(one.tables["tracks"], "y")}) for one in builds(0, 3, after={"annex": 0.15})
    ]
    first = study_of(batches[:3], waypoints=60, similarity="flow")
    (sentence,) = first.featurizer.adapt(first.state, Dataset.of(batches[3:])).findings
    assert 1000 < int(re.search(r"around x \d+, z (\d+)", sentence)[1]) < 2200


def test_a_repeated_time_adds_a_span():
    data = dataset(track(line((0, 0, 0), (9600, 0, 0)), start=500))  # 30 seconds
    kept = minutes_by_reason(featurize(data, waypoints=5, time=["0-6", "0:03-9", "24-"]))["kept"]
    assert kept == pytest.approx(15 / 60, abs=0.002)
    for mistake, message in (("9-3", "must end after it starts"), ("soon", "written like 60-300")):
        with pytest.raises(playfield.UsageError, match=message):
            featurize(data, time=["0-6", mistake])


@pytest.mark.parametrize("keep_falls", [False, True])
def test_a_fall_is_placed_where_it_began(keep_falls):
    seconds = np.arange(0.05, 2, 0.05)[:, None]
    walk = line((0, 0, 0), (0, 2000, 0), (2000, 2000, 0), (2000, 0, 0))
    tracks = track(np.vstack([walk, walk[-1] + seconds * (320, 0, 0) - seconds**2 * (0, 0, 400)]))
    deaths = [row | {"event": "death"} for row in tracks.take([20, len(tracks) - 1]).to_pylist()]
    batch = Batch({"tracks": tracks, "events": pa.Table.from_pylist(deaths, EVENTS)})
    study = study_of([batch], waypoints=20, keep_falls=keep_falls)
    events = study.analyses["regions"].bulk["region_events"].select(list("xyz"))
    np.testing.assert_allclose(np.transpose(events.columns), [walk[20], walk[-1]])
    drawn = analysed(study, "heatmaps").bulk["heat"].filter(pc.field("deaths") > 0)
    assert max(drawn["x"].to_pylist()) == pytest.approx(2000, abs=40)


def test_a_rooms_share_is_that_rooms(samples):
    zones = samples / "cases/claims/playtest_zones.csv"
    study = study_of(playtest(samples, 1, 2), context=context_from(zones), similarity="flow")
    said = analysed(study, "changes", by="Build").findings
    (bridge,) = (sentence for sentence in said if "time fell in Bridge" in sentence)
    assert "from 14.7% to 4.1% of the play: by 10.6 points" in bridge


def test_the_seed_reaches_the_reassignments():
    study = study_of(builds(0, 9, after={"annex": 0.05}), waypoints=15)
    p_values = [
        analysed(study, "changes", by="Build", seed=seed).tables["grid_changes"]["p_value"] for seed in (1, 1, 2)
    ]
    assert p_values[0] == p_values[1] != p_values[2]


def test_figures_that_are_set_against_each_other_never_read_the_same():
    assert told_apart(0.14, 0.06, 1) == ("0.14", "0.06")
    assert told_apart(0.0004, 0.00001, 1, percent=True) == ("0.04%", "0.00%")
    assert told_apart(2.0, 1.0, 1) == ("2.0", "1.0")
