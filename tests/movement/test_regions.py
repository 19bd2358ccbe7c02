"""The regions flow from file to stored tables."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import playfield
from playfield_plugins.movement.regions.naming import region_names
from support.studies import run_study

QUICK = {"settings": {"splits": 0}}


def stored_graph(stored, run):
    moves, labels = stored.table(run, "transitions"), stored.table(run, "waypoints")["region"].to_numpy()
    counts = np.zeros((len(labels),) * 2)
    counts[moves["source"].to_numpy(), moves["target"].to_numpy()] = moves["count"]
    return counts, labels


@pytest.mark.parametrize(("similarity", "least"), [("flow", 0.70), ("diffusion", 0.69)])
def test_a_real_duel_gives_five_connected_regions(samples, registry, similarity, least):
    stored, run = run_study("regions", samples / "quake/cpma_proq3dm6.dm_68", registry, similarity=similarity, **QUICK)
    counts, labels = stored_graph(stored, run)
    modularity = connected = 0
    for region in range(1, 6):
        own, shares = labels == region, counts / counts.sum()
        modularity += shares[own][:, own].sum() - shares[own].sum() * shares[:, own].sum()
        connected += np.bincount(connected_components(counts[own][:, own], directed=False)[1]).max() / 250
    assert modularity >= least
    assert connected >= 0.95
    metrics = {name: value for step in stored.steps(run) for name, value in step.details.get("metrics", {}).items()}
    assert (metrics["modularity"], metrics["connected_share"]) == pytest.approx((modularity, connected))
    assert {"red armour", "mega health", "railgun"} <= set(stored.table(run, "regions")["name"].to_pylist())


def test_traffic_is_the_observed_moves_and_time_adds_up(bot_run):
    outcome, path = bot_run
    stored = playfield.Registry(path)
    counts, labels = stored_graph(stored, outcome.run)
    traffic = stored.table(outcome.run, "traffic").to_pylist()
    for route in traffic:
        assert route["count"] == counts[labels == route["source"]][:, labels == route["target"]].sum()
    assert sum(route["count"] for route in traffic) == counts[labels[:, None] != labels].sum()
    seconds = stored.table(outcome.run, "regions")["seconds"].to_pylist()
    assert seconds == sorted(seconds, reverse=True)
    assert sum(seconds) / 60 == pytest.approx(stored.table(outcome.run, "selection")["minutes"][0].as_py())


def test_each_map_gets_its_own_result_unless_one_is_chosen(samples, registry):
    demo = samples / "quake/cpma_two_maps.dm_68"
    stored, both = run_study("regions", demo, registry, **QUICK)
    _, one = run_study("regions", demo, registry, report=True, map="CPM22", **QUICK)
    assert stored.table(both, "waypoints")["map"].to_pylist() == ["q3dm6"] * 250 + ["cpm22"] * 250
    assert stored.table(one, "waypoints") == stored.table(both, "waypoints")[250:]
    assert any("too little play" in warning for warning in stored.run(one).warnings)
    assert "Nothing shows that the level divides" in stored.run(one).report.read_text(encoding="utf-8")
    with pytest.raises(playfield.InputError, match=r"no map 'q3dm17'.*cpm22, q3dm6"):
        run_study("regions", demo, registry, map="q3dm17")


def test_a_map_with_too_little_play_does_not_cost_the_others(samples, bots, registry):
    stored, run = run_study("regions", [bots, samples / "quake/cpma_tiny.dm_68"], registry, **QUICK)
    assert set(stored.table(run, "regions")["map"].to_pylist()) == {"wrackdm17"}
    assert any(warning.startswith("Left out cpm3a: ") for warning in stored.run(run).warnings)


@pytest.mark.parametrize(
    ("similarity", "k"), [("temporal", 5), ("spatial", 3), ("flow", 4), ("diffusion", 1), ("diffusion", 20)]
)
def test_other_similarities_and_sizes(bots, registry, similarity, k):
    options = {"similarity": similarity, "k": k, "waypoints": 100, "settings": {"splits": 1}}
    stored, run = run_study("regions", bots, registry, report=k in (1, 20), **options)
    totals = stored.table(run, "affinities").group_by("source").aggregate([("probability", "sum")])
    np.testing.assert_allclose(totals["probability_sum"], np.ones(k))
    assert not any("section" in warning for warning in stored.run(run).warnings)


def test_no_two_regions_share_a_name():
    items = [["railgun"], [], [], ["shotgun"], ["shotgun"]]
    places = ["north", "centre", "centre", "upper east", "lower east"]
    assert region_names(items, places) == ["railgun", "centre A", "centre B", "upper east", "lower east"]
