"""The claims about regions on real and awkward play; and what must not change a result."""

from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from playfield import Batch, Dataset
from playfield_plugins.movement.regions.affinities import affinities
from playfield_plugins.movement.regions.crossings import Crossings
from playfield_plugins.movement.regions.danger import danger
from playfield_plugins.movement.regions.one_way import one_way
from playfield_plugins.movement.regions.routes import routes_of
from playfield_plugins.movement.regions.stays import stays_in
from playfield_plugins.numerics.graphs import graph_of
from playfield_plugins.numerics.rows import positions_in
from support.in_memory import Results, analysed, choice_of_k, recorded, study_of
from support.studies import run_study
from support.tracks import dataset, featurize, line, rooms, track, wander
from support.walks import empty_room

QUICK = {"waypoints": 100, "settings": {"splits": 0}}


@pytest.fixture
def study(tmp_path):
    def tables(play, **options):
        if isinstance(play, pa.Table):
            parquet.write_table(play, tmp_path / "synthetic.parquet")
            play = tmp_path / "synthetic.parquet"
        stored, run = run_study("regions", play, tmp_path / "r.db", **options)
        return lambda name: stored.table(run, name).to_pylist()

    return tables


def claims_about(play, k=5, waypoints=100, seed=0):
    """Like `study`, without a registry and without fitting again."""
    batch = Batch({"tracks": play}) if isinstance(play, pa.Table) else recorded(play)
    table = Results(study_of([batch], seed, waypoints, k=k), {"region-trust": {"splits": 0}, "routes": {}})
    return lambda name: table(name).to_pylist()


def verdicts(table):
    return {row["topic"]: bool(row["supported"]) for row in table("findings") if row["supported"] is not None}


def test_the_empty_room_of_an_hour_repeats_but_does_not_divide(samples):
    found = verdicts(claims_about(samples / "cases/findings/empty_room.csv.gz", waypoints=250))
    assert found == {"borders": False, "choke_point": False, "one_way": False}


def test_planted_rooms_keep_their_borders_and_little_play_shows_none():
    table = claims_about(rooms(3), k=3)
    assert verdicts(table) == {"borders": True, "choke_point": True, "one_way": False}
    assert [row["narrow"] for row in table("borders")] == [True] * 3
    (brief,) = (row for row in claims_about(rooms(3, rounds=2), k=3)("findings") if row["topic"] == "borders")
    assert not brief["supported"]


def halves_of_a_hall(seed):
    """Two rooms 1,000 wide and a corridor. Each stay is one errand, so the door is crossed as often as any line."""
    random = np.random.default_rng(seed)
    hall, door, room = ((0, 0), (1000, 2000)), [(1000, 1000, 0), (1400, 1000, 0)], ((1400, 500), (2400, 1500))
    laps = [(wander(random, 3, *hall), door, wander(random, 2, *room), door[::-1]) for _ in range(80)]
    return track(line(*np.vstack([corners for lap in laps for corners in lap])))


def test_a_line_through_a_hall_is_not_narrow_and_has_no_choke_point():
    table = claims_about(halves_of_a_hall(0), k=3)
    middles = {row["region"]: row["x"] for row in table("regions")}
    assert [middles[row["region"]] > 1400 for row in table("borders") if row["narrow"]] == [True]
    assert [800 < row["x"] < 1600 for row in table("choke_points")] == [True] * len(table("choke_points")) != []


def test_a_real_duel_keeps_its_borders_and_its_regions_under_another_seed(samples):
    duel = samples / "quake/osp_proq3dm6.dm_68"
    first, second = (claims_about(duel, waypoints=250, seed=seed) for seed in (0, 1))
    assert verdicts(first).items() >= {"borders": True, "choke_point": True}.items()
    shares = [[row["share"] for row in table("regions")] for table in (first, second)]
    assert shares[0] == pytest.approx(shares[1], abs=0.04)


def test_routes_among_over_a_thousand_trips_do_not_depend_on_the_order_of_the_files():
    random, batches = np.random.default_rng(0), []
    for name, place in (("a", 0), ("b", 1000)):
        points = random.normal(place, 1, (2201, 3))
        batches.append(Batch({"tracks": track(points, step=0.1, recording=name, teleport=np.arange(2201) % 2 == 1)}))

    def routes(order):
        features = featurize(Dataset.of(order), waypoints=8, similarity="temporal", keep_falls=True)
        return routes_of(features.bulk["trips"], positions_in(features.rows), np.arange(8), radius=3)

    assert routes(batches) == routes(batches[::-1]) != []


def test_a_route_that_only_one_late_file_has_is_found_among_thousands_of_trips():
    usual, rare = np.random.default_rng(0).normal(0, 1, (3000, 6)), np.full((5, 6), 500.0)
    ends = dict(zip(("x", "y", "z", "to_x", "to_y", "to_z"), np.vstack([usual, rare]).T, strict=True))
    trips = pa.table({"kind": ["drop"] * 3005, **ends})
    found = routes_of(trips, np.array([[0.0] * 3, [500.0] * 3]), np.arange(2), radius=14)
    assert [(route["count"], route["source"]) for route in found] == [(3000, 1), (5, 2)]


def danger_in(path, k=5):
    findings = study_of([recorded(path)], waypoints=250, k=k).analyses["regions"].findings
    (found,) = (finding for finding in findings if getattr(finding, "topic", None) == "danger")
    return found


def test_a_squad_that_dies_together_dies_once(samples):
    found = danger_in(samples / "cases/claims/squads.csv.gz", k=15)
    assert (found.supported, found.units) == (False, 10)


def test_a_closet_with_two_deaths_does_not_hide_a_deadly_room(samples):
    """The room has 15 deaths. Two more lie half-way along its corridors, where its region ends."""
    path = samples / "cases/claims/hidden_danger.csv.gz"
    deaths = study_of([recorded(path)], waypoints=250).analyses["regions"].bulk["region_events"]
    away = np.maximum(np.abs(deaths["x"]), np.abs(deaths["y"]))
    region = deaths["region"].to_numpy()
    (own,) = set(region[away <= 10])
    in_its_corridors = np.sum(region[(away > 10) & (away < 30)] == own)
    found = danger_in(path)
    assert found.supported
    assert f"{15 + in_its_corridors} of the 30 deaths" in found
    assert 0 < found.low < found.effect < found.high


def test_no_sentence_has_an_id_for_a_name():
    tracks = track(line((0, 0, 0), (9600, 0, 0)), player="3f2b8c1e-9a4d-4c7b-8e21-5d6f7a8b9c0d")
    (used,) = featurize(dataset(tracks), waypoints=5).findings
    assert "by 1 player," in used


def test_the_number_of_planted_rooms_is_chosen(study):
    table = study(rooms(3), k="2-5", waypoints=60)
    assert (verdicts(table)["region_count"], len(table("regions"))) == (True, 3)
    assert np.mean([row["core"] for row in table("certainty")]) > 0.85


def test_duels_on_one_map_get_a_few_regions_that_recur_and_no_more_do(samples):
    for seed, duel in enumerate(sorted((samples / "quake").glob("*_proq3dm6.dm_6?")), 10):
        choice = choice_of_k(study_of([recorded(duel)], seed, waypoints=250), range(2, 6), seed=seed)
        recurring = [row["k"] for row in choice.tables["k_evidence"].to_pylist() if row["least_overlap"] >= 0.75]
        assert choice.findings[0].supported
        assert choice.values["k"] == max(recurring) < 5


def test_a_secluded_corner_does_not_take_a_region(bot_study):
    stored, run = bot_study
    assert min(stored.table(run, "regions")["share"].to_pylist()) > 0.08


@pytest.mark.parametrize("similarity", ["diffusion", "flow"])
def test_neither_the_order_nor_the_names_of_the_files_matter(study, tmp_path, similarity):
    def tables(names):
        for seed, name in enumerate(names):
            play = rooms(3, seed, rounds=3)
            parquet.write_table(play.drop_columns("recording"), tmp_path / f"{name}.parquet")
        files = [tmp_path / f"{name}.parquet" for name in sorted(names)]
        table = study(files, k=4, waypoints=60, similarity=similarity, settings={"splits": 1})
        return [table(name) for name in ("waypoints", "traffic", "certainty", "borders", "choke_points", "findings")]

    assert tables("abcd") == tables("zxwy")


def test_the_order_of_so_many_files_that_their_batches_are_joined_changes_only_rounding(study, tmp_path, monkeypatch):
    monkeypatch.setattr("playfield.engine.spreading._MOST_SINGLE_STEPS", 3)
    plays = [rooms(3, seed, rounds=2).drop_columns("recording") for seed in range(7)]
    monkeypatch.setattr("playfield.engine.spreading._JOINED_ROWS", 3 * len(plays[0]))
    files = [tmp_path / f"{number}.parquet" for number in range(len(plays))]
    for play, file in zip(plays, files, strict=True):
        parquet.write_table(play, file)

    def rows(in_order):
        table = study(in_order, k=3, waypoints=60, settings={"splits": 1})
        return [row for name in ("waypoints", "traffic", "borders", "findings", "floor_cells") for row in table(name)]

    assert rows(files) == [pytest.approx(row) for row in rows(files[::2] + files[1::2])]


@pytest.mark.parametrize("at_a_time", [1, 7, 1000])
def test_stays_join_visits_within_a_region_and_a_half_minute_however_many_are_taken_at_a_time(monkeypatch, at_a_time):
    monkeypatch.setattr("playfield_plugins.movement.regions.stays.VISITS_AT_A_TIME", at_a_time)
    waypoint = [0, 1, 2, 3, 2, 1, 1, 2, 3]
    visits = {"recording": ["a"] * 9, "team": [None] * 9, "waypoint": waypoint, "teleport": [False] * 9}
    visits |= {"time": 10.0 * np.arange(9), "seconds": [10.0] * 9, "moved": [n not in (0, 6) for n in range(9)]}
    stays = stays_in(SimpleNamespace(bulk={"visits": pa.table(visits)}), np.array([0, 0, 1, 1]))
    crossings = Crossings.of(stays)
    assert stays.filter(stays["enters"])["time"].to_pylist() == [0, 20, 50, 60, 70]
    assert list(zip(crossings.source, crossings.target, crossings.unit, strict=True)) == [
        (1, 2, 0),
        (2, 1, 1),
        (1, 2, 2),
    ]
    assert crossings.minutes.tolist() == [0.5, 0.5, 0.5]


def test_all_methods_give_one_agreement_and_descend_from_random_starts(study):
    table = study(empty_room(0), method="all", k=3, waypoints=60, settings={"splits": 1})
    assert f"these regions to {table('methods')[0]['agreement']:.2f}" in " ".join(
        r["sentence"] for r in table("findings")
    )
    for method in ("desicom", "dedicom", "unconstrained dedicom"):
        rows = [row for row in table("method_descents") if row["method"] == method]
        losses, seconds = ([row[name] for row in rows] for name in ("loss", "run_seconds"))
        assert len(rows) > 4
        assert losses[-1] < losses[1] < losses[0]
        assert seconds == sorted(seconds)


def test_affinities_are_the_rates_of_crossing_with_a_diagonal_for_the_length_of_stay():
    counts = graph_of([0, 1, 1, 2, 3], [1, 0, 2, 0, 2], [30, 10, 20, 20, 500], 4)
    raw, chance = affinities(counts, np.array([60.0, 30, 20, 10]), np.array([0, 1, 2, 2]))
    np.testing.assert_allclose(raw, [[20, 15, 0], [5, 10, 10], [10, 0, 10]])
    np.testing.assert_allclose(chance.diagonal(), [4 / 7, 0.4, 0.5])


def test_a_camper_a_circler_and_a_roamer_have_raw_affinities_in_the_papers_order():
    random = np.random.default_rng(0)
    corners = {"camper": wander(random, 2000, (100, 100), (220, 220)), "roamer": wander(random, 200)}
    corners["circler"] = np.tile([(100, 100, 0), (1900, 100, 0), (1900, 1900, 0), (100, 1900, 0)], (20, 1))
    tracks = [track(line(*way)[:6000], player=name, segment=n) for n, (name, way) in enumerate(corners.items())]
    study = study_of([Batch({"tracks": pa.concat_tables(tracks)})], waypoints=100, everyone=True)
    rows = analysed(study, "styles").tables["style_affinities"].to_pylist()
    total = {name: sum(row["affinity"] for row in rows if row["name"] == name) for name in corners}
    assert 2 * total["camper"] < total["circler"] < total["roamer"] / 1.2


def test_a_slow_tick_rate_gives_the_same_ticks():
    corners = [(0, 0, 0), (3200, 0, 0), (3200, 3200, 0)]
    fast, slow = (
        featurize(dataset(track(line(*corners, step=s), step=s)), waypoints=8).bulk["ticks"].to_pylist()
        for s in (0.05, 0.5)
    )
    assert len(fast) == 100
    assert [row["x"] + row["y"] for row in slow] == pytest.approx([row["x"] + row["y"] for row in fast])


@pytest.mark.parametrize("way", [1, -1])
def test_the_effect_of_one_way_traffic_is_stored_as_it_is_told(way):
    laps = np.arange(120)
    crossings = Crossings(np.zeros(120, int), np.ones(120, int), laps >= 0, laps // 4, np.full(30, 0.5), "half-minute")
    (found,) = one_way(crossings, np.array([0, 1])[::way], ["A", "B"], seed=0)
    assert f"from {' to '.join('AB'[::way])}" in found
    assert 0 < found.low <= found.effect == 8 <= found.high


def test_a_drop_is_told_before_busier_routes_that_are_only_lopsided():
    moves = [(0, 1)] * 9 + [(1, 0)] * 3 + [(1, 2)] * 7 + [(2, 1)] * 2 + [(3, 0)] * 2
    source, target = np.tile(np.transpose(moves), 30)
    unit = np.repeat(np.arange(30), len(moves))
    crossings = Crossings(source, target, source >= 0, unit, np.full(30, 0.5), "half-minute")
    told = [found.split(":")[0] for found in one_way(crossings, np.arange(4), list("ABCD"), seed=0)]
    assert told[0] == "Traffic is one-way from D to A"
    assert len(told) == 3


def test_a_region_where_fights_begin_but_few_die_is_not_called_deadly():
    stays = pa.table({"waypoint": [0, 1], "seconds": [600.0, 600.0]})
    fights = [[1] + [2] * 9 * (number % 10 == 0) for number in range(40)]
    deaths = [
        {"event": "death", "recording": "a", "time": 30.0 * number + order / 10, "region": region}
        for number, fight in enumerate(fights)
        for order, region in enumerate(fight)
    ]
    (found,) = danger(stays, np.arange(2), pa.Table.from_pylist(deaths), ["A", "B"], seed=0)
    assert (found.supported, found.low < 0 < found.effect) == (False, True)
