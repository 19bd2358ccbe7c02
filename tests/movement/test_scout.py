"""Scouting: the tables against the exporter's own totals, and the model and claims against shuffled rounds."""

import json
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import playfield
from playfield_plugins.movement.scout.chances import COIN, win_chances
from playfield_plugins.movement.scout.counter_strike import buys
from playfield_plugins.movement.scout.rows import ROUND, called, grouped_by
from playfield_plugins.movement.scout.series import over_the_series
from support.browser import PHONE
from support.in_memory import Results, recorded, study_of
from support.studies import run_study

STEPS = {"rounds": {}, "counter-strike-rules": {}, "scout": {}}


@pytest.fixture(scope="module")
def expected(samples):
    return json.loads((samples / "series.expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def matches(samples, expected):
    """Each match's analyses, by name."""

    def analyses(name):
        batch = recorded(*sorted(samples.glob(f"series/{name}_*")))
        return Results(study_of([batch], waypoints=12, similarity="flow", everyone=True), STEPS).study.analyses

    return {name: analyses(name) for name in expected}


@pytest.fixture(scope="module")
def series(matches):
    return over_the_series(list(matches.values()), None, 0)


def test_rounds_and_scoreboard_equal_the_exporters(matches, expected):
    for name, wanted in expected.items():
        sides = matches[name]["scout"].tables["rounds"].to_pylist()
        assert len(sides) == 2 * wanted["rounds"]
        assert {side["squad"]: side["score"] for side in sides} == wanted["score"]
        won = Counter((side["squad"], side["team"]) for side in sides if side["won"])
        assert won == {(squad, team): count for squad, team, count in wanted["rounds_won"]}
        lines = {line["player"]: line for line in matches[name]["rounds"].tables["scoreboard"].to_pylist()}
        assert {
            player: {key: lines[player][key] for key in own} for player, own in wanted["players"].items()
        } == wanted["players"]
        assert len(lines) == 10
        assert {side["round"] for side in sides if side["buy"] == "pistol"} == {1, 13}
    assert sum(sum(own["rounds"].tables["scoreboard"]["team_kills"].to_pylist()) for own in matches.values()) == 2


def test_the_opening_kill_goes_with_winning_as_often_as_the_source_says(series):
    (opening,) = [row for row in series.tables["winning"].to_pylist() if "opening" in row["circumstance"]]
    assert (opening["won"], opening["rounds"]) == (111, 154)
    (finding,) = [one for one in series.findings if "opening kill" in one]
    assert finding.supported
    assert finding.units == 151  # three rounds have buys that no other has
    assert 0 < finding.low < finding.effect < finding.high


def test_the_chance_of_winning_is_good_and_calibrated_on_unseen_recordings(series, matches):
    chances = series.bulk["win_chances"].to_pylist()
    sides = [side for own in matches.values() for side in own["scout"].tables["rounds"].to_pylist()]
    winners = {(side["recording"], side["round"], side["squad"]) for side in sides if side["won"]}
    of_winners = [row["chance"] for row in chances if (row["recording"], row["round"], row["squad"]) in winners]
    assert len(of_winners) >= sum(side["seconds"] for side in sides) / 2
    assert -np.mean(np.log(of_winners)) == pytest.approx(series.metrics["win_log_loss"])
    assert series.metrics["win_log_loss"] <= 0.51
    given, won, seconds = map(np.array, series.tables["calibration"].to_pydict().values())
    assert np.polyfit(given, won, 1, w=np.sqrt(seconds))[0] == pytest.approx(1, abs=0.1)
    assert np.average(np.abs(given - won), weights=seconds) < 0.05


def test_with_winners_shuffled_it_is_no_better_than_a_coin(matches):
    states = pa.concat_tables(own["rounds"].bulk["round_states"] for own in matches.values())
    sides = [side for own in matches.values() for side in own["scout"].tables["rounds"].to_pylist()]
    losses = []
    for random in map(np.random.default_rng, range(5)):
        pairs = grouped_by(sides, *ROUND).values()
        tossed = [
            side | {"won": bool(won)} for pair in pairs for side, won in zip(pair, random.permutation(2), strict=True)
        ]
        losses.append(win_chances(states, tossed).log_loss)
    assert np.mean(losses) > COIN


def test_a_recordings_own_winners_do_not_move_its_chances(matches):
    states = pa.concat_tables(own["rounds"].bulk["round_states"] for own in matches.values())
    sides = [side for own in matches.values() for side in own["scout"].tables["rounds"].to_pylist()]
    recording = sides[0]["recording"]
    turned = [side | {"won": side["won"] != (side["recording"] == recording)} for side in sides]
    before, after = (win_chances(states, own) for own in (sides, turned))
    is_own = before.states["recording"].to_numpy() == recording
    assert before.chance[is_own] == pytest.approx(after.chance[is_own])
    assert before.chance[~is_own] != pytest.approx(after.chance[~is_own])


def test_a_single_match_holds_out_rounds_and_a_squad_must_be_there(matches):
    nuke = [matches["furia_vitality_nuke"]]
    assert "Each round was scored" in over_the_series(nuke, "vitality", 0).findings[-1]
    with pytest.raises(playfield.InputError, match="No squad is called 'Spirit'.*'FURIA' and 'Team Vitality'"):
        over_the_series(nuke, "Spirit", 0)
    assert called("team", ["Team", "Team B"]) == ["Team"]


def test_a_players_usual_spots_are_shares_of_their_rounds(matches):
    spots = matches["furia_vitality_inferno"]["scout"].tables["usual_spots"].to_pylist()
    for own in grouped_by(spots, "player", "team").values():
        assert sum(spot["share"] for spot in own) == pytest.approx(1)
        assert 0 < own[0]["rounds"] <= 12


def test_a_half_of_overtime_starts_with_no_pistol_round():
    rounds = [(1, "t", 4000), (2, "t", 4000), (3, "t", 15_000), (13, "ct", 4200), (25, "ct", 26_000), (28, "t", 22_000)]
    sides = [{"recording": "", "squad": "", "players": 5, "round": n, "team": t, "equipment": e} for n, t, e in rounds]
    assert [row["buy"] for row in buys(sides)] == ["pistol", "eco", "force", "pistol", "full", "full"]


def test_the_report_of_two_maps(samples, registry, browser):
    files = [*samples.glob("series/furia_vitality_nuke_*"), *samples.glob("series/furia_vitality_mirage_*")]
    stored, run = run_study("scout", files, registry, report=True, squad="furia", waypoints=20, similarity="flow")
    assert set(stored.table(run, "win_chances")["map"].to_pylist()) == {"de_nuke", "de_mirage"}
    assert not [warning for warning in stored.run(run).warnings if "section" in warning]
    with browser.open(stored.run(run).report, PHONE, webgl=False) as page:
        assert page.locator("nav a").first.inner_text() == "Overview"
        assert page.locator("article:not([hidden]) .strip .round.won").count() == len(stored.table(run, "rounds")) / 2
        page.get_by_role("link", name="de_nuke").click()
        page.wait_for_selector("article[data-title=de_nuke]:not([hidden]) .playback[data-loaded]")
        assert "FURIA as CT" in page.inner_text("article:not([hidden])")
        page.locator("article:not([hidden]) .cards .jump").first.click()
        assert "not included" not in page.inner_text("article:not([hidden])")


def test_the_kills_and_deaths_of_a_side_are_also_of_players_without_a_spot(samples, registry, browser):
    files = list(samples.glob("series/furia_vitality_nuke_*"))
    options = {"squad": "furia", "where": ["player=FalleN"], "waypoints": 20, "similarity": "flow"}
    stored, run = run_study("scout", files, registry, report=True, **options)
    kills_and_deaths = 0
    with browser.open(stored.run(run).report, PHONE, webgl=False) as page:
        for cell in page.locator("table:has(abbr[title='Kills and deaths']) td:nth-child(2)").all_inner_texts():
            kills_and_deaths += np.array(cell.split("\N{EN DASH}"), int)
    lines = stored.table(run, "scoreboard", squad="FURIA").to_pylist()
    kills = sum(line["kills"] - line["team_kills"] for line in lines)
    assert kills_and_deaths.tolist() == [kills, sum(line["deaths"] for line in lines)]


def test_a_duel_is_one_round_won_by_its_score(samples):
    study = study_of([recorded(samples / "quake/ql_duel.dm_91")], waypoints=15, similarity="flow", everyone=True)
    results = Results(study, STEPS | {"series": {}})
    sides = results("rounds").select(["squad", "won", "score", "buy"]).to_pylist()
    assert sorted(map(tuple, map(dict.values, sides))) == [
        ("MVPz Zorak", False, 5, None),
        ("[MD] toxjq", True, 11, None),
    ]
    assert not any(results("findings")["supported"].to_pylist())
    assert "too little to tell the chance" in str(results("findings")["sentence"].to_pylist())


def furia_on_nuke(samples, *where, steps=STEPS):
    batch = recorded(*sorted(samples.glob("series/*furia*nuke*")))
    return Results(study_of([batch], waypoints=12, similarity="flow", everyone=True, where=list(where)), steps)


@pytest.mark.parametrize("who", ["squad=FURIA", "team=ct", "player=FalleN", "won=true"])
def test_choosing_players_changes_no_fact_of_their_rounds(samples, who):
    steps = STEPS | {"tactics": {}}
    whole, chosen = (furia_on_nuke(samples, *where, steps=steps) for where in ([], [who]))
    for name in ("scoreboard", "round_states", "fight_regions", "fight_results"):
        assert chosen(name).to_pylist() == whole(name).to_pylist()
    assert chosen("rounds")["opening"] == whole("rounds")["opening"]


def test_only_the_rounds_of_the_chosen_players_count(samples):
    rounds = furia_on_nuke(samples, "squad=FURIA", "won=true")("rounds").to_pylist()
    assert Counter((side["squad"], side["won"]) for side in rounds) == {("FURIA", True): 2, ("Team Vitality", False): 2}


def test_an_option_chooses_rounds_as_its_condition_does(samples):
    batch = recorded(*sorted(samples.glob("series/*furia*nuke*")))
    study = study_of([batch], waypoints=12, similarity="flow", player=["FalleN"], team=["ct"])
    table = Results(study, STEPS)
    assert table("scoreboard") == furia_on_nuke(samples, "player=FalleN", "team=ct")("scoreboard")
    assert "The chosen play lies in 3 of 15 rounds" in table.study.analyses["rounds"].findings[0]


def test_rounds_that_were_chosen_by_their_result_tell_no_chance_of_winning(samples):
    analyses = furia_on_nuke(samples, "squad=Team Vitality", "won=true").study.analyses
    series = over_the_series([analyses], None, 0)
    assert (series.metrics, "chosen by who won" in series.findings[-1]) == ({}, True)


def test_among_many_only_the_first_to_die_concedes_and_unnamed_killers_give_no_count(samples):
    batch = recorded(samples / "matches/ut99/bots_dm_deck16.dem")
    table = Results(study_of([batch], waypoints=12, similarity="flow", everyone=True), STEPS)
    assert Counter(table("rounds")["opening"].to_pylist()) == {None: 7, False: 1}
    assert set(table("scoreboard")["kills"].to_pylist()) == {None}
    assert min(table("scoreboard")["deaths"].to_pylist()) > 0


def test_a_habit_is_sought_in_no_more_rounds_than_were_played(matches, expected):
    name, analyses = next(iter(matches.items()))
    (habit,) = [one for one in over_the_series([analyses], None, 0).findings if "habit" in one][:1]
    assert habit.units <= expected[name]["rounds"]


@pytest.mark.parametrize("moment", ["round_time>40", "health<50", "round=13"])
def test_choosing_moments_changes_no_fact_of_their_rounds(samples, moment):
    steps = STEPS | {"tactics": {}}
    whole, chosen = (furia_on_nuke(samples, *where, steps=steps) for where in ([], [moment]))
    is_chosen = pc.field("round").isin(chosen("rounds")["round"].unique())
    assert chosen("round_states").to_pylist() == whole("round_states").filter(is_chosen).to_pylist()
    assert chosen("rounds")["opening"] == whole("rounds").filter(is_chosen)["opening"]
    assert "first kill" not in chosen("moments")["kind"].to_pylist() or moment == "health<50"
    result = "Round 13 ended with Team Vitality on 11" if moment == "round=13" else "by 13 to 2"
    assert result in " ".join(chosen("findings")["sentence"].to_pylist())


def test_a_part_of_the_play_keeps_the_clocks_of_its_rounds_and_match(samples):
    def seconds_by_phase(*where):
        phases = furia_on_nuke(samples, *where, steps={"tactics": {}})("phases").filter(pc.field("kind") == "team")
        return {
            row["phase"]: row["seconds_sum"]
            for row in phases.group_by("phase").aggregate([("seconds", "sum")]).to_pylist()
        }

    whole = seconds_by_phase()
    late = seconds_by_phase("round_time>40")
    first_stage = next(phase for phase in whole if phase.startswith("ct, 0-"))
    last_stage = next(phase for phase in whole if phase.startswith("ct, from"))
    assert first_stage not in late
    assert late[last_stage] == pytest.approx(whole[last_stage], rel=0.01)
    assert "end" not in seconds_by_phase("round<=6")


def test_spots_are_the_chosen_players_and_events_keep_their_places(samples):
    assert set(furia_on_nuke(samples, "player=FalleN")("usual_spots")["player"].to_pylist()) == {"FalleN"}
    plants = furia_on_nuke(samples, "place=Outside")("round_events").filter(pc.field("event") == "plant")
    assert set(plants["place"].to_pylist()) == {"BombsiteA", "BombsiteB"}
