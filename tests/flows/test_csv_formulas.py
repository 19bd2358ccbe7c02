"""No CSV that Playfield writes holds a formula, and each reads back as it was."""

import csv

import pyarrow as pa
import pytest

import playfield
from playfield.tables import Table, TableParams, Vocabulary
from playfield_flows.cli.writing import write_table
from support.studies import run_study

TEXTS = ["=1+1", "+1", "-x", "@a", "'=quoted", "'plain", "a=b"]
GUARDED = ["'=1+1", "'+1", "'-x", "'@a", "''=quoted", "'plain", "a=b"]


def rows_of(path):
    return list(csv.reader(path.read_text(encoding="utf-8").splitlines()))


def test_an_exported_heading_is_guarded_as_its_cells_are(samples, registry, command, tmp_path):
    run_study("archetypes", samples / "cases/claims/formula_heading.csv", registry, k=2)
    command("export", "latest", "coefficients", "-o", "mixtures.csv")
    header, first, *_ = rows_of(tmp_path / "mixtures.csv")
    assert (header[1], first[1]) == ("'=1+1", "'=2+2")
    assert command("sql", "SELECT -1 AS [=1+1]", "--csv") == "'=1+1\n-1\n"


def test_guarded_headings_read_back(tmp_path):
    path = tmp_path / "headings.csv"
    write_table([pa.table({heading: [-1] for heading in TEXTS})], path)
    assert rows_of(path) == [GUARDED, ["-1"] * len(TEXTS)]
    table = Table(playfield.Recording(path), Vocabulary({}, lambda _: []), TableParams())
    assert table.header == TEXTS


@pytest.mark.parametrize("kind", [pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())], ids=str)
def test_every_type_of_text_is_guarded(tmp_path, kind):
    write_table([pa.table({"text": pa.array(TEXTS, kind)})], tmp_path / "cells.csv")
    assert [cell for (cell,) in rows_of(tmp_path / "cells.csv")[1:]] == GUARDED
