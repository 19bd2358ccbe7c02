"""The first schema."""

from collections.abc import Sequence
from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, CheckConstraint, Column, Float, ForeignKey, Integer, PrimaryKeyConstraint, Text

revision = "0001"
down_revision = None


def _required(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _create(table: str, key: list[str], *columns: Any, indexed: Sequence[str] = (), **options: Any) -> None:
    op.create_table(table, *columns, PrimaryKeyConstraint(*key, name=f"pk_{table}"), **options)
    for column in indexed:
        op.create_index(f"ix_{table}_{column}", table, [column])


def _create_owned(table: str, key: list[str], *columns: Any, **options: Any) -> None:
    """A table whose first column names the run or step that a row belongs to, and is deleted with."""
    owner = key[0]
    target = {"run": "runs.id", "step": "steps.key"}[owner]
    link = ForeignKey(target, name=f"fk_{table}_{owner}", ondelete="CASCADE")
    _create(table, key, Column(owner, Text, link, nullable=False), *columns, **options)


def _step_link(table: str, name: str, nullable: bool = False) -> Column[str]:
    return Column(name, Text, ForeignKey("steps.key", name=f"fk_{table}_{name}"), nullable=nullable)


def upgrade() -> None:
    _create(
        "runs",
        ["id"],
        *map(_required, ["id", "flow", "status", "started"]),
        Column("finished", Text),
        _required("parameters", JSON),
        Column("seed", Integer),
        _required("versions", JSON),
        _required("warnings", JSON),
        Column("error", Text),
        Column("prefect_run", Text),
        Column("report", Text),
        CheckConstraint("status IN ('running', 'completed', 'failed', 'crashed')", name="ck_runs_status"),
        indexed=["started"],
    )
    _create(
        "steps",
        ["key"],
        *map(_required, ["key", "kind", "plugin", "plugin_version", "distribution", "code_hash"]),
        _required("parameters", JSON),
        _required("facts", JSON),
        _required("details", JSON),
        _required("seconds", Float),
        _required("made_by"),
    )
    _create_owned("tags", ["run", "tag"], _required("tag"), indexed=["tag"])
    _create_owned(
        "inputs",
        ["run", "position"],
        _required("position", Integer),
        _required("name"),
        _required("path"),
        Column("member", Text),
        Column("size", Integer),
        Column("sha256", Text),
        _step_link("inputs", "step", nullable=True),
        Column("error", Text),
        indexed=["sha256", "step"],
    )
    _create_owned(
        "run_steps",
        ["run", "position"],
        _required("position", Integer),
        _step_link("run_steps", "step"),
        _required("part", JSON),
        _required("reused", Boolean),
        indexed=["step"],
    )
    _create_owned(
        "step_parents",
        ["step", "position"],
        _required("position", Integer),
        _step_link("step_parents", "parent"),
        indexed=["parent"],
    )
    _create_owned(
        "step_files",
        ["step", "name"],
        _required("name"),
        _required("file"),
        _required("size", Integer),
        indexed=["file"],
    )
    _create_owned("step_metrics", ["step", "name"], _required("name"), Column("value", Float))
    _create_owned(
        "step_rows",
        ["step", "name", "position"],
        _required("name"),
        _required("position", Integer),
        _required("data", JSON),
        sqlite_with_rowid=False,
    )
    op.execute(
        """CREATE VIEW metrics AS
        SELECT run, json_extract(part, '$.map') AS map, part, plugin, name, value
        FROM run_steps JOIN step_metrics USING (step) JOIN steps ON steps."key" = step"""
    )
    op.execute(
        """CREATE VIEW parameters AS
        SELECT DISTINCT run, plugin, parameter."key" AS name, parameter.value AS value
        FROM run_steps JOIN steps ON steps."key" = step, json_each(steps.parameters) AS parameter"""
    )
