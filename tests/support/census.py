"""Synthetic censuses, and studies of them without Prefect or a registry."""

from datetime import datetime, timedelta

import pyarrow as pa

import playfield
from playfield import CENSUS, Batch, Dataset, Study
from playfield.plugin.catalog import installed


def simulated(**params):
    """The census and its truth."""
    data = Dataset.of(list(installed().create("simulator", "census", **params).generate()))
    return data, data.table("truth")


def sightings(guild, levels, day=0, **columns):
    time = None if day is None else datetime(2020, 1, 1) + timedelta(day)
    row = {"time": time, "region": "EU", "realm": "A", "guild": guild} | columns
    return [{"character": f"{guild}{index}", "level": level} | row for index, level in enumerate(levels)]


def census(*groups):
    return Dataset.of([Batch({"census": pa.Table.from_pylist(rows, CENSUS)}) for rows in groups])


def study_of(data, method="chnmf", k=8, **params):
    featurizer, factorizer = installed().create("featurizer", "histograms", **params), playfield.factorizer(method, k=k)
    state = featurizer.fit(data)
    features = featurizer.transform(state, data)
    return Study(data, featurizer, state, features, [(factorizer, factorizer.fit(features))])


def analysis(name, study, **params):
    return installed().create("analysis", name, **params).analyse(study)
