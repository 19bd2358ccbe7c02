"""What the claims about guilds say, also of real censuses. Their nulls are in `support.cases`."""

import warnings

import numpy as np
import pyarrow as pa
import pytest

import playfield
from support.census import analysis, census, sightings, study_of
from support.guild_cases import claims, data_of, launch, shuffled, world
from support.studies import run_study

WRATH = "censusplusclassic-wrath-us-2022-09-13.zip"
TURTLE = ["censusplus-turtle-2021-12-25.lua.gz", "censusplus-turtle-2022-01-24.lua.gz"]


def read(*paths):
    with warnings.catch_warnings(action="ignore"):
        return playfield.read(paths)


@pytest.fixture(scope="module")
def wrath(wow):
    return read(wow / WRATH)


def over_time(study):
    """The supported topics and the warnings."""
    results = [analysis(name, study) for name in ("evolution", "life-cycles")]
    findings = [finding for result in results for finding in result.findings]
    assert all(finding.evidence for finding in findings)
    return {finding.topic for finding in findings if finding.supported}, " ".join(results[1].warnings)


@pytest.mark.parametrize(
    ("topic", "planted", "told"),
    [
        ("trend", {"drift": 0.8}, "archetype 3 rises"),
        ("lifetime", {"lives": (60, 200, 500)}, "archetype 1 disband sooner than those that start as 3"),
    ],
)
def test_a_claim_names_what_was_planted(topic, planted, told):
    (finding,) = claims(topic, world(0, **planted), "kmeans")
    assert told in finding
    assert 0 < finding.low < finding.effect < finding.high


@pytest.mark.parametrize(("mixed", "holds"), [(0.25, False), (0, True)])
def test_realms_are_compared_within_each_faction_or_it_is_named_as_a_cause(mixed, holds):
    """Only the faction decides a guild's levels, and each realm has more of one."""
    rows = []
    for guild in range(160):
        is_horde = (guild % 2 == 0) != (guild < 160 * mixed)
        faction = "Horde" if is_horde else "Alliance"
        rows += sightings(f"G{guild}", [50 if is_horde else 5] * 10, realm="AB"[guild % 2], faction=faction)
    (finding,) = analysis("group-differences", study_of(census(rows), "kmeans", 2, compare="realm")).findings
    assert finding.supported == holds
    assert ("also differ in faction" in finding) == holds


def test_a_difference_is_still_found_where_scanning_fades_unevenly():
    rows = launch(0)
    higher = np.minimum(rows["level"].to_numpy() + 4 * (np.array(rows["realm"].to_pylist()) == "B"), 59)
    (finding,) = claims("difference", rows.set_column(rows.column_names.index("level"), "level", [higher]), "kmeans")
    assert finding.supported


def test_each_law_of_growth_is_told_from_the_other_and_from_a_steady_trickle():
    def growth(founded):
        return claims("growth", world(0, founded=founded, seen=20), "kmeans")[0]

    power = growth(np.sqrt)
    assert power.effect == pytest.approx(2, abs=0.2)
    assert power.low < 2 < power.high
    assert "exponentially" in growth(lambda share: (1 + np.log(share) / 3).clip(0))
    assert not growth(lambda share: (2 * share - 1).clip(0)).supported


def test_the_wrath_census_shows_no_change_shuffled_or_not(wrath):
    supported, warned = over_time(study_of(data_of(wrath)))
    assert not supported
    assert "scanned at different times" in warned
    unmarked = wrath.set_column(wrath.column_names.index("observed_as"), "observed_as", pa.nulls(len(wrath), "string"))
    assert over_time(study_of(data_of(shuffled(unmarked, "time", 0))))[0] == set()


def test_the_deathlog_shows_collection_stopping_and_one_cap(samples):
    study = study_of(data_of(read(samples / "deathlog" / "deathlog.csv.gz")), "kmeans")
    supported, warned = over_time(study)
    assert not supported
    assert "all but stops after 2023-09" in warned
    assert study.features.columns["bin"].to_pylist()[-2:] == ["60", "61-80"]
    assert study.state.values["caps"] == [60]


def test_a_collapse_of_effort_ranks_no_lifetimes(samples):
    supported, warned = over_time(study_of(data_of(read(samples / "cases" / "findings" / "effort_collapses.csv.gz"))))
    assert not supported
    assert "Uneven scanning" in warned
    assert "all but stops" in warned


@pytest.mark.parametrize("files", [TURTLE, TURTLE[:1], TURTLE[1:]])
def test_the_turtle_saves_were_scanned_unevenly(wow, files):
    assert "Uneven scanning" in over_time(study_of(data_of(read(*(wow / file for file in files))), "kmeans", 3))[1]


@pytest.mark.parametrize("thin", [None, (0, 0.125), (0.875, 1)])
def test_thin_scanning_is_noticed_in_the_outer_periods_too(thin):
    rows = world(0, effort=thin and (lambda time, realm: np.where((time > thin[0]) & (time < thin[1]), 0.15, 1)))
    assert ("Uneven scanning" in over_time(study_of(data_of(rows), "kmeans", 3))[1]) == bool(thin)


def test_two_nearly_empty_archetypes_are_guild_size(samples):
    rows = read(samples / "cases" / "findings" / "two_empty_archetypes.csv.gz")
    (warning,) = analysis("archetypes", study_of(data_of(rows), scale="counts", band=1, min_size=1)).warnings
    assert "that is guild size" in warning


@pytest.mark.parametrize(
    ("above", "caps"), [([], [60]), ([80] * 5, [60]), ([61, 73, 90], [60]), ([*range(61, 70), *[70] * 60], [60, 70])]
)
def test_stray_rows_make_no_cap(above, caps):
    levels = [*range(1, 60)] * 10 + [60] * 200
    state = study_of(census(sightings("G", levels) + sightings("H", levels + above)), "kmeans", 1).state
    assert state.values["caps"] == caps
    assert any("stray" in warning for warning in state.warnings) == (0 < len(above) < 10)


def test_a_period_with_a_kind_that_has_no_archetype_is_pointed_out():
    rows = [
        row
        for day in range(4)
        for guild in range(60)
        for row in sightings(f"G{guild}", [5 + 20 * (guild % 2)] * 12, day)
    ]
    rows += [row for guild in range(8) for row in sightings(f"Late{guild}", [45] * 12, 3)]
    lives = analysis("life-cycles", study_of(census(rows), k=2))
    assert lives.tables["period_errors"]["error"].to_pylist() == pytest.approx([0, 0, 0, (12 / 68) ** 0.5], abs=1e-6)
    assert "fit 2020-01-04 badly" in lives.warnings[0]
    assert "Late" in lives.warnings[0]


def archetypes_of(file, registry, **options):
    stored, run = run_study("guilds", file, registry, **options)
    return len(stored.table(run, "kinds")), " ".join(stored.run(run).warnings)


def test_the_default_k_is_lowered_for_few_guilds_and_a_given_one_is_obeyed(wow, registry):
    day, quick = wow / "wowah-2008-01-01.csv.gz", {"archetype-trust.resamples": 0}
    k, warned = archetypes_of(day, registry, settings=quick)
    assert k <= 4
    assert f"24 guilds are too few for the usual 8 archetypes, so k was lowered to {k}" in warned
    for options in ({"k": 8, "settings": quick}, {"settings": quick | {"k": 8}}):
        k, warned = archetypes_of(day, registry, **options)
        assert k == 8
        assert "lowered" not in warned
    with pytest.raises(playfield.UsageError, match="a number or auto"):
        archetypes_of(day, registry, k="many")


def test_auto_finds_the_planted_number_of_kinds():
    study = study_of(data_of(world(0, strays=0.1)), "kmeans")
    assert analysis("guild-k", study).values["k"] == 8
    for method in ("aa", "chnmf"):
        assert analysis("guild-k", study, auto=True, factorizer=method, resamples=5).values["k"] == 3


def test_chnmf_does_not_hang_on_the_seed(wrath):
    features = study_of(data_of(wrath), "kmeans", 1).features
    for realm in ("Atiesh", "Maladath"):
        matrix = features.matrix[np.array(features.rows["realm"].to_pylist()) == realm]
        losses = [playfield.factorizer("chnmf", k=8, seed=seed).fit(matrix).loss for seed in range(5)]
        assert max(losses) == pytest.approx(min(losses))


def test_a_condition_on_members_hides_when_guilds_begin_and_end():
    rows = world(0, lives=(60, 200, 500))
    everything, by_level = (study_of(rows, k=3, where=where) for where in ([], ["level<50"]))
    assert "lifetime" in over_time(everything)[0]
    told = [*analysis("life-cycles", by_level).findings, *analysis("evolution", by_level).findings]
    assert {one.topic for one in told if "hides guilds" in one} == {"lifetime", "growth"}
