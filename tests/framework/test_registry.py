"""The database itself."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine

import playfield
from playfield.registry import schema
from playfield.registry.database import Database, migrate


def execute(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(sql).fetchall()


def test_the_migrations_build_the_declared_schema_that_a_new_registry_has(registry, tmp_path):
    with create_engine(f"sqlite:///{tmp_path / 'migrated.db'}", poolclass=NullPool).begin() as connection:
        migrate(connection)
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    Database(registry, create=True)
    made = "SELECT type, name, sql FROM sqlite_master WHERE tbl_name != 'alembic_version' ORDER BY name"

    def definitions(path):  # constraints may come in any order
        return [
            (*names, sorted(line.strip(", \t") for line in (sql or "").splitlines()))
            for *names, sql in execute(path, made)
        ]

    assert definitions(registry) == definitions(tmp_path / "migrated.db")
    assert execute(registry, "SELECT version_num FROM alembic_version") == [(schema.REVISION,)]
    assert execute(registry, "PRAGMA journal_mode") == [("wal",)]


def test_results_can_be_queried_with_plain_sql(bot_run):
    outcome, path = bot_run
    assert execute(path, "SELECT run, map, count(*), round(sum(share), 9) FROM regions") == [
        (outcome.run, "wrackdm17", 5, 1.0)
    ]
    assert execute(
        path, "SELECT value BETWEEN 0.6 AND 1 FROM metrics WHERE name = 'modularity' AND map = 'wrackdm17'"
    ) == [(1,)]
    assert execute(path, "SELECT value FROM parameters WHERE name = 'similarity'") == [("diffusion",)]


def test_the_database_and_its_folder_can_move(bot_run, tmp_path):
    outcome, path = bot_run
    moved = playfield.Registry(
        shutil.copytree(path.parent, tmp_path / ("new [home] é%#" if os.name == "nt" else "new [home] é%?#"))
        / path.name
    )
    assert moved.table(outcome.run, "regions") == playfield.Registry(path).table(outcome.run, "regions")
    assert moved.run(outcome.run).report.is_relative_to(tmp_path)


def make_newer(path):
    Database(path, create=True)
    execute(path, "UPDATE alembic_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda path: path.write_text("my notes " * 99), "is not a Playfield registry"),
        (lambda path: execute(path, "CREATE TABLE mine (x)"), "some other database"),
        (make_newer, "newer Playfield"),
    ],
)
def test_what_is_not_ours_is_refused_untouched(registry, make, complaint):
    make(registry)
    before = registry.read_bytes()
    with pytest.raises(playfield.RegistryError, match=complaint):
        Database(registry, create=True)
    assert registry.read_bytes() == before


def test_looking_never_creates_a_registry(registry):
    with pytest.raises(playfield.RegistryError, match="There is no registry"):
        playfield.Registry(registry)
    assert not registry.exists()
