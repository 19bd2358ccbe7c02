"""Data frames keep their meaning: units, indexes and categories."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import playfield
from support.logs import walk
from support.studies import run_study


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_a_timedelta_keeps_its_unit(unit):
    log = walk(41, step=0.25).to_pandas()
    log["time"] = pd.to_timedelta(log["time"], unit="s").dt.as_unit(unit)
    assert playfield.read(log)["time"][-1].as_py() == 10


def test_a_named_index_is_a_column_of_a_log():
    log = walk(41, time=range(41)).to_pandas().set_index("time")
    assert playfield.read(log)["time"].to_pylist() == [*range(41)]


@pytest.fixture
def players():
    table = pd.DataFrame({"kills": [n * 7 % 23 for n in range(40)], "gold": [n * n % 31 for n in range(40)]})
    table["alive"] = pd.to_timedelta(table["gold"] * 3 % 17, unit="min")
    return table[table["kills"] > 3].rename_axis("entry")


def test_a_named_index_is_no_feature_and_a_timedelta_is_in_seconds(players, registry, undrawn):
    assert playfield.factorizer("aa", k=2).fit(players).column_names == ["kills", "gold", "alive"]
    players["band"] = pd.cut(players["gold"], 3)
    stored, run = run_study("archetypes", players, registry, k=2)
    columns = stored.table(run, "columns").to_pydict()
    assert columns["bin"] == ["kills", "gold", "alive"]
    assert columns["mean"][2] == pytest.approx(players["alive"].dt.total_seconds().mean())
    assert stored.table(run, "coefficients")["entry"].to_pylist() == list(map(str, players.index))


def test_intervals_are_text():
    log = walk().to_pandas()
    log["band"] = pd.cut(log["time"], [-1, 10, 20])
    assert playfield.read(log, keep="band")["band"].unique().to_pylist() == ["(-1, 10]", "(10, 20]"]
    with pytest.raises(playfield.InputError, match="unlike 'band'"):
        playfield.factorizer("aa", k=2).fit(log)


def test_a_lazy_frame_is_collected():
    assert len(playfield.read(pl.from_arrow(walk()).lazy())) == 200


def test_a_reader_of_batches_can_be_fitted():
    fit = playfield.factorizer("aa", k=2).fit(pa.table({"a": [0.0, 1, 4], "b": [0.0, 1, 3]}).to_reader())
    assert (fit.coefficients.shape, fit.column_names) == ((3, 2), ["a", "b"])
