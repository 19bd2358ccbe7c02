"""Play styles: planted campers, circlers and roamers, and three real duels."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import playfield
from playfield import Batch
from support.browser import assert_all_drawn
from support.in_memory import analysed, study_of
from support.studies import run_study
from support.tracks import line, track, wander

QUICK = {"settings": {"splits": 0}}
RING = [(100, 100, 0), (1900, 100, 0), (1900, 1900, 0), (100, 1900, 0)]


def play(kind, seed, step=0.05, minutes=8):
    random = np.random.default_rng(seed)
    corners = {
        "camper": wander(random, 4000, (100, 100), (220, 220)),
        "circler": np.tile(RING, (40, 1)) + random.normal(0, 30, (160, 3)) * (1, 1, 0),
        "roamer": wander(random, 400),
    }[kind]
    return line(*corners, step=step)[: round(60 * minutes / step)]


def styles_of(tmp_path, tracks, **options):
    parquet.write_table(pa.concat_tables(tracks), tmp_path / "synthetic.parquet")
    stored, run = run_study(
        "styles", tmp_path / "synthetic.parquet", tmp_path / "r.db", waypoints=20, similarity="flow", **QUICK, **options
    )
    return lambda name: stored.table(run, name).to_pylist()


def styles_in_memory(tracks):
    study = study_of([Batch({"tracks": rows}) for rows in tracks], waypoints=120, everyone=True)
    tables = analysed(study, "styles").tables
    return lambda name: tables[name].to_pylist()


@pytest.mark.parametrize(("minutes", "manner"), [(3, "camps"), (0.5, "roams")])
def test_a_camper_may_choose_another_spot_in_each_match_unless_those_are_brief(minutes, manner):
    tracks = [track(play("roamer", 0), player="roamer")]
    for number, corner in enumerate(RING):
        tracks.append(track(play("camper", number, minutes=minutes) + corner, player="camper", recording=f"m{number}"))
    assert {row["name"]: row["manner"] for row in styles_in_memory(tracks)("styles")} == {
        "camper": manner,
        "roamer": "roams",
    }


def test_planted_styles_are_told_apart_whatever_the_length_and_tick_rate():
    tracks = [track(play(kind, 0), player=kind) for kind in ("camper", "circler", "roamer")]
    table = styles_in_memory([*tracks, track(play("roamer", 1, 0.01, 14), step=0.01, player="twin")])
    rows = {row["name"]: row for row in table("styles")}
    assert {name: row["manner"] for name, row in rows.items()} == {
        "camper": "camps",
        "circler": "circles",
        "roamer": "roams",
        "twin": "roams",
    }
    assert rows["twin"]["moves_per_minute"] == pytest.approx(rows["roamer"]["moves_per_minute"], rel=0.07)
    alike = [pair for pair in table("style_distances") if not pair["differs"]]
    assert [(pair["first"], pair["second"]) for pair in alike] == [("twin", "roamer")]
    assert "no clear evidence of a difference" in alike[0]["sentence"]
    crossing = {name: sum(r["affinity"] for r in table("style_affinities") if r["name"] == name) for name in rows}
    assert crossing["twin"] == pytest.approx(crossing["roamer"], rel=0.2)


def test_aliases_merge_people_and_default_names_do_not(tmp_path):
    names = [("a", "Player"), ("b", "Player"), ("a", "Ann"), ("b", "[clan]Ann")]
    tracks = [track(play("roamer", i, minutes=1), recording=file, player=name) for i, (file, name) in enumerate(names)]
    rows = styles_of(tmp_path, tracks, aliases={"[clan]Ann": "Ann"})("styles")
    assert {row["name"]: row["recordings"] for row in rows} == {"Ann": 2, "Player in a": 1, "Player in b": 1}


@pytest.mark.parametrize("anonymise", [False, True])
def test_a_slot_number_is_local_to_a_recording_and_an_account_number_is_not(tmp_path, anonymise):
    account = "76561198000000001"
    names = [("a", "3"), ("b", "3"), ("a", account), ("b", account)]
    tracks = [track(play("roamer", i, minutes=1), recording=file, player=name) for i, (file, name) in enumerate(names)]
    rows = styles_of(tmp_path, tracks, anonymise=anonymise)("styles")
    assert sorted(row["recordings"] for row in rows) == [1, 1, 2]
    assert (account in {row["name"] for row in rows}) != anonymise


def test_three_duels_on_a_references_waypoints(samples, bots, registry, browser):
    duels = sorted((samples / "quake").glob("*_proq3dm6.dm_6?"))
    stored, run = run_study("styles", duels, registry, report=True, reference=duels[1], **QUICK)
    rows = stored.table(run, "styles").to_pylist()
    assert {row["name"] for row in rows if not row["partial"]} == {"ZeRo4", "magic/Nike", "territory.ruICooller"}
    _, alone = run_study("styles", duels[0], registry, reference=duels[1], **QUICK)
    assert stored.table(alone, "waypoints")["x"] == stored.table(run, "waypoints")["x"]
    with pytest.raises(playfield.InputError, match="reference is of another map: wrackdm17"):
        run_study("styles", duels[0], registry, reference=bots)
    with browser.open(stored.run(run).report, webgl=False) as page:
        assert_all_drawn(page)
        assert "seen only in part" in page.inner_text("article")
