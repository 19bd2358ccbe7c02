"""The kit, against closed forms and on synthetic nulls."""

import pickle

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

import playfield
from playfield import Finding, claims
from playfield.model.findings import folded, in_reading_order
from playfield.registry.store import Store


def rate(case, seeds=100):
    return np.mean([any(claim.holds for claim in case(np.random.default_rng(seed))) for seed in range(seeds)])


def test_a_small_comparison_has_the_exact_p_of_its_permutations():
    (claim,) = claims.compare([1, 2, 3, 4, 11, 12, 13, 14], np.arange(8) >= 4)
    assert claim.p == pytest.approx(2 / 70)
    assert (claim.baseline, claim.value, claim.effect, claim.units) == (2.5, 12.5, 10, 8)
    (paired,) = claims.compare([1, 2, 3, 4, 5, 2, 3, 4, 5, 6], np.arange(10) >= 5, unit=np.arange(10) % 5)
    assert paired.p == pytest.approx(2 / 32)
    assert "swaps the groups within a row" in paired.test


def test_a_large_comparison_agrees_with_welchs_test():
    random = np.random.default_rng(0)
    first, second = random.normal(0, 1, 3000), random.normal(0.12, 2, 2000)
    (claim,) = claims.compare(np.append(first, second), np.arange(5000) >= 3000)
    welch = stats.ttest_ind(second, first, equal_var=False)
    assert claim.p == pytest.approx(welch.pvalue, abs=0.03)
    assert (claim.low, claim.high) == pytest.approx(tuple(welch.confidence_interval()), abs=0.02)
    assert claim.units == 5000


def test_the_effect_in_strata_is_that_of_mantel_and_haenszel():
    # The kidney stones of Charig and others (1986): open surgery is better for both sizes, and worse over all.
    cured, treated = np.array([234, 81, 55, 192]), np.array([270, 87, 80, 263])
    is_open, size = np.array([False, True, False, True]), ["small", "small", "large", "large"]
    (pooled,) = claims.compare(cured, is_open, per=treated)
    (fair,) = claims.compare(cured, is_open, per=treated, within={"size": size})
    weights = np.array([270 * 87 / 357, 80 * 263 / 343])
    assert pooled.effect == pytest.approx(273 / 350 - 289 / 350)
    assert fair.effect == pytest.approx(np.average([81 / 87 - 234 / 270, 192 / 263 - 55 / 80], weights=weights))


def repeated_rows(random, shift=0.0):
    player = np.repeat(np.arange(40), 10)
    values = random.normal(size=(40, 5))[player] + random.normal(0, 0.05, (400, 5))
    values[:, 2] += shift * (player < 20)
    return claims.compare(values, player < 20, unit=player)


def confounded(random):
    side = random.random(60) < 0.5
    won = random.random(60) < np.where(side, 0.85, 0.15)
    return claims.compare(random.normal(size=(60, 3)) + 5 * side[:, None], won, within={"side": side})


def confounded_rounds(random):
    side = np.tile([True, False], 24)
    won = np.repeat(random.random(24) < 0.8, 2) == side
    values = random.normal(size=(48, 3)) + 5 * side[:, None]
    return claims.compare(values, won, unit=np.arange(48) // 2, within={"side": side})


def heavy_tails(random):
    return claims.compare(np.abs(random.standard_t(1, (60, 4))), np.arange(60) < 10)


def gaps(random):
    values = random.normal(5, 1, (80, 3))
    values[:30, 0] = np.nan
    return claims.compare(values, np.arange(80) < 40)


def few_long_sessions(random):
    minutes = np.where(np.arange(30) < 6, 60.0, 3.0)
    deaths = random.poisson(minutes[:, None] * random.gamma(4, 0.1, (30, 6)))
    return claims.compare(deaths, np.arange(30) < 6, per=minutes)


def squads_that_die_together(random):
    exposure = np.arange(1.0, 16)
    fights = random.choice(15, 10, p=exposure / exposure.sum())
    return claims.concentration(np.repeat(fights, 4), exposure, unit=np.arange(40) // 4)


def as_chance_gives(random):
    def counts(random):
        return random.poisson([0.2, 3, 50])

    return claims.against_chance(counts(random), counts, how="", units=1, noun="run", seed=random.integers(99))


def at_the_bound(random):
    values = random.normal(1, 1, 12)
    mean = lambda weights: np.average(values, weights=weights)  # noqa: E731
    return claims.estimate(mean, np.arange(12), noun="row", above=1, resamples=99)


NULLS = [repeated_rows, confounded, confounded_rounds, heavy_tails, gaps, few_long_sessions]


@pytest.mark.parametrize("null", [*NULLS, squads_that_die_together, as_chance_gives, at_the_bound])
def test_at_most_one_null_in_twenty_has_a_claim(null):
    assert stats.binomtest(round(100 * rate(null)), 100, 0.05, "greater").pvalue > 0.2


def test_a_planted_difference_is_found_where_it_is_and_its_interval_covers_it():
    found = [repeated_rows(np.random.default_rng(seed), shift=1.5) for seed in range(40)]
    assert sum(family[2].holds for family in found) >= 36
    assert sum(family[2].low < 1.5 < family[2].high for family in found) >= 36
    assert claims.largest_first(found[0])[0].index == 2


def test_a_tiny_place_does_not_hide_a_dangerous_one():
    minutes = [24, 25, 25, 25, 1]
    found = claims.concentration(np.repeat(range(5), [15, 4, 5, 4, 2]), minutes, noun="death")
    assert [claim.holds for claim in found] == [True, False, False, False, False]
    assert (found[0].value, found[0].baseline) == pytest.approx((15 / 24, 15 / 76))
    (alone, _) = claims.concentration(np.repeat(range(2), [13, 17]), [1, 3])
    assert alone.p == pytest.approx(stats.binom.sf(12, 30, 0.25) + stats.binom.cdf(2, 30, 0.25), abs=0.01)


def test_groups_that_are_their_strata_cannot_be_told_apart():
    (claim,) = claims.compare([1, 2, 8, 9], [0, 0, 1, 1], within={"map": list("aaaa"), "side": list("aabb")})
    finding = claim.finding("difference", "They differ.", "a difference")
    assert (finding.supported, finding) == (
        False,
        "There was no test for a difference: it cannot be told apart from the side.",
    )


def test_neither_the_order_of_the_rows_nor_the_units_names_matter():
    random = np.random.default_rng(0)
    values, unit, order = random.normal(size=(60, 3)), np.arange(60) // 3, random.permutation(60)
    assert (
        claims.compare(values, unit < 8, unit=unit)[0].p
        == claims.compare(values[order], (unit < 8)[order], unit=-unit[order])[0].p
    )


def test_a_finding_holds_its_effect_interval_units_and_test():
    (claim,) = claims.compare([*range(10, 20), *range(10)], np.arange(20) >= 10, noun="life")
    finding = claim.finding("pace", f"It fell by {claim.amount('.0f', 'metres')}, over {claim.rests_on}.", "a fall")
    assert finding == "It fell by 10 metres (7 to 13), over 20 lives."
    assert (finding.supported, finding.effect, finding.units) == (True, -10, 20)
    assert finding.low < -10 < finding.high
    assert "shuffles whole lives" in finding.test in finding.evidence
    assert vars(pickle.loads(pickle.dumps(finding))) == vars(finding)
    assert not claim.finding("pace", "It fell.", "a fall", also=False).supported


def test_findings_with_different_verdicts_are_not_equal():
    held, not_shown = (Finding("It rose.", "trend", supported, "") for supported in (True, False))
    assert held != not_shown
    assert len({held, not_shown}) == 2
    assert held == "It rose." == not_shown


def test_what_holds_comes_largest_first_and_what_failed_is_one_line():
    small, large = (Finding(f"By {effect}.", "change", True, "", effect=effect) for effect in (2, -5))
    failures = [claims.untested("trend", "a trend", "there is one day"), Finding("No.", "one_way", False, "")]
    assert in_reading_order([failures[0], small, "Ten rows.", failures[1], large]) == [
        large,
        small,
        *failures,
        "Ten rows.",
    ]
    assert (
        folded([small, *failures]) == "No clear evidence of a trend (there is one day) or one way. That rules none out."
    )


def test_units_are_told_from_times_and_from_shared_values():
    assert claims.clumps([0, 50, 4, 8, 1], 5, list("aaaab")).tolist() == [0, 1, 0, 0, 2]
    assert claims.linked(list("aabcd"), list("xyyzz")).tolist() == [0, 0, 0, 1, 1]
    assert claims.numbered(["b", None, "a", None]).tolist() == [1, 2, 0, 2]


@pytest.mark.parametrize(
    ("first", "second", "both"), [(4, 4, 0), (3, 4, 0), (3, 3, 0), (0, 0, 6), (0, 0, 7), (2, 2, 4)]
)
def test_there_are_enough_units_just_if_the_plainest_difference_holds(first, second, both):
    is_second = np.repeat([False, True, False, True], [first, second, both, both])
    unit = np.append(np.arange(first + second + both), first + second + np.arange(both))
    (plainest,) = claims.compare(is_second, is_second, unit=unit)
    assert claims.has_enough_units(is_second, unit=unit) == plainest.holds == (first + second + both > 6)
    assert not claims.has_enough_units(is_second, unit=unit, tries=4)


def test_rare_counts_hide_a_real_excess_unless_their_spread_has_a_floor():
    means = np.append(4, np.full(3000, 0.002))

    def holds(**options):
        seen = np.append(20, np.zeros(3000))
        tested = claims.against_chance(
            seen, lambda random: random.poisson(means), how="counts", units=9, noun="life", score=np.sqrt, **options
        )
        return tested[0].holds

    assert (holds(), holds(least_spread=0.5)) == (False, True)


def test_one_sighting_proves_that_something_happens_and_its_size_can_stand_for_another_test():
    seen = np.column_stack([np.arange(10) == 0, np.zeros(10)])
    once, never = claims.observed(lambda weights: np.average(seen, 0, weights), np.arange(10), noun="round")
    assert (once.holds, once.effect, once.low, never.holds) == (True, 0.1, 0, False)
    told = never.measured_by(once)
    assert (told.holds, told.effect, told.high) == (False, 0.1, once.high)


def profiles(seed, matches, gap=0.0, pieces=1):
    """Two groups of matches, each with a mood of its own in six measures."""
    random = np.random.default_rng(seed)
    match = np.repeat(np.arange(2 * matches), pieces)
    second = match >= matches
    values = random.normal(size=(2 * matches, 6))[match] + random.normal(size=(len(match), 6)) + gap * second[:, None]
    parts = claims.Pieces(np.arange(len(match)), "spell", drift=6)
    return claims.compare_profiles(values, second, per=np.ones(len(match)), unit=match, noun="match", pieces=parts)


@pytest.mark.parametrize(("matches", "noun"), [(1, "spell"), (3, "match")])
def test_profiles_of_few_units_are_seldom_told_apart_unless_they_differ(matches, noun):
    assert sum(profiles(seed, matches, pieces=8).holds for seed in range(100)) <= 5
    assert profiles(0, matches, gap=4, pieces=8).holds
    assert profiles(0, matches, pieces=8).noun == noun


def test_a_profile_of_one_measure_is_the_t_test():
    from scipy.stats import ttest_ind

    values = np.array([1.0, 2, 4, 3, 6, 9, 5, 8])
    rows = np.arange(8)
    claim = claims.compare_profiles(values, rows >= 4, per=np.ones(8), unit=rows, noun="row")
    assert claim.p == pytest.approx(ttest_ind(values[:4], values[4:]).pvalue)


def test_check_plugin_catches_an_analysis_that_is_always_or_never_sure(tmp_path):
    class Sure(playfield.Analysis):
        """Says what it is told to."""

        name = "sure"
        needs = ("tracks",)

        class Params(playfield.Analysis.Params):
            holds: bool

        def analyse(self, study):
            return playfield.Result(findings=[playfield.Finding("So it is.", "sure", self.params.holds, "None.")])

    class Bare(playfield.Workflow):
        """Only waypoints."""

        name = "bare"

        def plan(self):
            return playfield.Plan(featurizer=playfield.Use("waypoints", waypoints=5, similarity="flow"), factorizers=[])

    def walk(random):
        return pa.table({"time": np.arange(200), "x": np.arange(200) % 50, "y": np.arange(200) // 50})

    with pytest.raises(AssertionError, match=r"silent on the null 'walk'.*10 of 10"):
        playfield.check_plugin(Sure(holds=True), using=[Bare()], null=walk)
    with pytest.raises(AssertionError, match=r"finds the planted case 'walk'.*0 of 10"):
        playfield.check_plugin(Sure(holds=False), using=[Bare()], planted=walk)


def test_a_place_that_has_every_event_still_has_an_uncertain_rate():
    place, _ = claims.concentration(np.zeros(25, int), [5, 15])
    assert (place.low, place.effect, place.high) == pytest.approx((3, 5, 7), abs=0.5)


def test_a_stored_sentence_has_only_the_start_of_an_id(tmp_path):
    player = "7b80f213-e736-4861-b4c8-847b516cd45d"
    findings = [f"{player} and {'ab' * 32} met.", claims.untested("difference", f"a habit of {player}", "too little")]
    store = Store(tmp_path)
    described, claim = store.load(store.save(playfield.Result(findings=findings))).findings
    assert described == "7b80f213… and abababab… met."
    assert (claim.supported, claim.sought) == (False, "a habit of 7b80f213… (too little)")


@pytest.mark.parametrize(
    ("second", "first", "expected"),
    [((10, 10), (0, 20), (0.6791, 1)), ((5, 56), (0, 29), (-0.0381, 0.1926)), ((0, 10), (0, 20), (-0.1611, 0.2775))],
)
def test_a_group_that_answers_alike_still_leaves_doubt(second, first, expected):
    """Newcombe (1998), Statistics in Medicine 17, table II, method 10."""
    values = [answer < yes for yes, count in (first, second) for answer in range(count)]
    (claim,) = claims.compare(np.array(values, float), np.arange(len(values)) >= first[1])
    assert (claim.low, claim.high) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("yes", "count", "expected"), [(0, 20, (0, 0.1611)), (20, 20, (0.8389, 1))])
def test_a_share_of_all_or_none_has_wilsons_interval(yes, count, expected):
    """In closed form it reaches z² / (n + z²)."""
    share = claims.share(np.arange(count) < yes, noun="round")
    assert (share.low, share.high) == pytest.approx(expected, abs=1e-4)


def test_a_share_counts_units_and_not_their_rows():
    of_rows = claims.share(np.ones(200), unit=np.arange(200) // 10, noun="session")
    assert (of_rows.low, of_rows.units) == (pytest.approx(0.8389, abs=1e-4), 20)


@pytest.mark.parametrize("rare_is_second", [False, True])
def test_intervals_of_rates_cover_the_truth_though_a_small_group_saw_no_event(rare_is_second):
    random = np.random.default_rng(0)
    is_rare = np.arange(206) < 6
    covered = []
    for _ in range(20):
        deaths = random.poisson(1.0, len(is_rare)) * ~is_rare  # as one time in three, at the rate below
        (claim,) = claims.compare(deaths, is_rare == rare_is_second, per=np.ones(len(deaths)))
        truth = (0.2 - 1.0) * (1 if rare_is_second else -1)
        covered.append(claim.low <= truth <= claim.high)
    assert np.mean(covered) >= claims.CONFIDENCE


def test_a_finding_that_holds_is_not_denied_by_another_that_falls_short():
    (claim,) = claims.compare(np.arange(40.0), np.arange(40) >= 20)
    held, short = (claim.finding("gap", "They differ.", "a gap", also=also) for also in (True, False))
    assert claims.those_supported([short, held, short]) == [held]
    assert claims.those_supported([short, short]) == [short]
    assert "too small" in short.evidence
    assert "too small" not in held.evidence
