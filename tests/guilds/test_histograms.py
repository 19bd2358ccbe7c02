"""Guild histograms."""

import json
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, strategies

import playfield
from playfield import Batch, Dataset, Featurizer
from playfield.plugin.catalog import installed
from playfield.registry.store import Store
from playfield.registry.tables import dataset_of
from playfield_plugins.guilds.histograms.pages import PagedCounts
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.hashing import text_keys
from support.census import census, sightings, simulated, study_of

PAPER = {"scale": "counts", "band": 1, "min_size": 1}


def real(*paths):
    return Dataset.of([Batch({"census": playfield.read(paths)})])


def test_the_default_on_the_wrath_census(wow):
    study = study_of(real(wow / "censusplusclassic-wrath-us-2022-09-13.zip"))
    assert study.features.columns["bin"].to_pylist()[-3:] == ["50-59", "60-69", "70"]
    assert (len(study.features.rows), len(study.features.bulk["guilds"])) == (304, 1025)
    assert study.features.metrics["observations"] / (18703 - 7402) == pytest.approx(0.81, abs=0.005)
    np.testing.assert_allclose(study.features.matrix.sum(axis=1), 1)
    assert study.features.values["grouping"] == "realm"


def test_calendar_months_equal_the_expected_ones(wow):
    expected = json.loads((wow / "series-turtle.expected.json").read_text(encoding="utf-8"))
    data = real(*(wow / file for file in expected["files"]))
    model = GuildModel(study_of(data, windows="month", split_factions=True, **PAPER))
    keys = list(zip(model.guilds["guild"].to_pylist(), model.guilds["faction"].to_pylist(), strict=True))
    assert len(keys) == expected["distinct_guilds"]
    for month, histogram in expected["largest_guilds"][0]["level_histogram_by_month"].items():
        found = model.cells.histograms([keys.index(("Newcomers", "TURTLE"))], model.timeline.windows[month]).toarray()[
            0
        ]
        assert {str(level): count for level, count in enumerate(found, 1) if count} == histogram


def test_a_guild_is_its_region_realm_and_name():
    data = census(
        sightings("G", [1], faction="Horde") + sightings("G", [2, 2], faction="Alliance") + sightings(None, [3]),
        sightings("G", [3], realm="B") + sightings("G", [1], region="US") + sightings("g", [1]),
    )
    features = study_of(data, k=1, **PAPER).features
    assert features.matrix.tolist() == [[1, 2, 0], [0, 0, 1], [1, 0, 0], [1, 0, 0]]
    assert features.rows["faction"][0].as_py() == "Alliance"


def test_windows_are_cumulative_from_the_first_observation():
    rows = [row for day in (0, 89.9, 90, 400, None) for row in sightings("G", [1], day) + sightings("H", [2], day)]
    study = study_of(census(rows), k=1, windows="1y,90d,2y,3y", **PAPER)
    model = GuildModel(study)
    assert {name: model.during(slices, 1)[1][0] for name, slices in model.timeline.windows.items()} == {
        "90d": 2,
        "1y": 3,
        "2y": 4,
    }
    assert study.features.matrix.sum() == 10
    assert any("without a time" in warning for warning in study.state.warnings)
    assert any(
        "Scanning has gaps" in warning
        for warning in study_of(
            census(*[sightings(f"G{d}", [1], d) for d in (0, 1, 2, 3, 30)]), k=1, **PAPER
        ).state.warnings
    )


def test_size_counts_characters_and_a_stray_level_is_reported():
    rows = sightings("few", [5]) * 30 + sightings("G", [5] * 3) + sightings("H", [5, 15, 15, 9999])
    study = study_of(census(rows), k=1, min_size=3, scale="log")
    np.testing.assert_allclose(study.features.matrix, np.log1p([[3, 0], [1, 2]]))
    assert study.state.warnings == ["Left out 1 observation above level 15."]
    with pytest.raises(playfield.InputError, match="only 0 has 10 characters or more.*min_size=1"):
        study_of(census(rows))


def test_merged_tallies_equal_one_pass_and_the_caps_are_found():
    data, _ = simulated(observations=150_000, guilds=900)
    featurizer = installed().create("featurizer", "histograms")
    state = featurizer.fit(data)
    streamed, merged = (
        featurizer.transform(state, data),
        featurizer.finish(state, Featurizer.tally_all(featurizer, state, data)),
    )
    np.testing.assert_array_equal(streamed.matrix, merged.matrix)
    assert streamed.bulk["guilds"] == merged.bulk["guilds"]
    assert state.values["caps"] == [60, 70, 80]
    assert list(state.values["timeline"]["windows"]) == ["90d", "180d", "1y", "2y", "3y", "4y"]


@given(strategies.lists(strategies.none() | strategies.text("aö\0", max_size=20), min_size=1))
def test_equal_texts_and_no_others_share_a_key_however_they_are_held(texts):
    column = pa.array(texts, pa.string())
    keys = text_keys(column).tolist()
    assert len(set(keys)) == len({text or "" for text in texts})
    assert [text_keys(pa.array([text or ""]))[0] for text in texts] == keys
    assert text_keys(pa.chunked_array([column[:1], column[1:]])).tolist() == keys


def test_many_shuffled_cells_are_counted_as_a_plain_counter_does():
    random, size = np.random.default_rng(0), 200_000
    guild, level, day = (random.integers(1, top, size) for top in (40_000, 6, 300))
    known = {"guild": guild.astype(str), "level": level, "time": day.astype("datetime64[D]").astype("datetime64[ms]")}
    rows = pa.table({name: known.get(name, pa.nulls(size)) for name in playfield.CENSUS.names}).cast(playfield.CENSUS)
    coded = rows.set_column(rows.column_names.index("guild"), "guild", rows["guild"].dictionary_encode())
    data = Dataset.of([Batch({"census": rows[:120_000]}), Batch({"census": coded[120_000:]})])
    featurizer = installed().create("featurizer", "histograms", **PAPER)
    state = featurizer.fit(data)
    for tally_all in (type(featurizer).tally_all, Featurizer.tally_all):
        features = featurizer.finish(state, tally_all(featurizer, state, data))
        names = features.rows["guild"].to_pylist()
        found = {
            (int(names[row]), column + 1): features.matrix[row, column] for row, column in np.argwhere(features.matrix)
        }
        assert found == Counter(zip(guild.tolist(), level.tolist(), strict=True))


@pytest.mark.parametrize("order", [1, -1])
def test_two_files_that_spell_a_realm_differently_have_one_realm(order):
    files = [
        sightings("Owls", [10, 20], realm="ArgentDawn") + sightings("Cats", [30], realm="ArgentDawn"),
        sightings("Owls", [40], realm="Argent Dawn") + sightings("Owls", [50], realm="Argent Dusk"),
    ]
    features = playfield.featurizer("histograms", min_size=1).fit_transform(census(*files[::order]))
    guilds = features.bulk["guilds"].select(["realm", "guild", "observations"]).to_pylist()
    assert {tuple(row.values()) for row in guilds} == {
        ("Argent Dawn", "Owls", 3),
        ("Argent Dawn", "Cats", 1),
        ("Argent Dusk", "Owls", 1),
    }
    assert "Took the realm 'ArgentDawn' as 'Argent Dawn'." in features.warnings


def test_a_stored_census_gives_the_same_histograms_as_codes_and_as_text(tmp_path, monkeypatch):
    store, featurizer = Store(tmp_path), playfield.featurizer("histograms", **PAPER)
    rows = simulated(observations=20_000, guilds=100)[0].table("census")
    reads = [store.save_batches([Batch({"census": part})]) for part in (rows[:19_000], rows[19_000:])]
    monkeypatch.setattr("playfield.registry.parquet._MANY_ROWS", 10_000)
    data = dataset_of(store, reads)
    assert [pa.types.is_dictionary(some["guild"].type) for some in data.batches("census", ["guild"])] == [True, False]
    assert data.table("census", ["guild"]) == rows.select(["guild"])
    coded, plain = featurizer.fit_transform(data), featurizer.fit_transform(rows)
    assert coded.bulk["guilds"].sort_by("first_seen") == plain.bulk["guilds"].sort_by("first_seen")
    assert sorted(coded.matrix.tolist()) == sorted(plain.matrix.tolist())


def test_counting_goes_on_after_the_counts_were_asked_for():
    counts = PagedCounts(width=3)
    counts.grow_to(2)
    for times in (1, 2):
        counts.count(np.array([0, 1, 1]), np.array([2, 0, 0], np.uint8))
        assert counts.as_sparse().toarray().tolist() == [[0, 0, times], [2 * times, 0, 0]]
