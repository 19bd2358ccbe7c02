"""The first schema."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, CheckConstraint, Column, Float, ForeignKey, Integer, PrimaryKeyConstraint, Text

revision = "0001"
down_revision = None

_TYPES = {"json": JSON, "int": Integer, "float": Float, "bool": Boolean, "": Text}
_REFERS_TO = {"run": "runs.id", "step": "steps.key", "parent": "steps.key"}


def _create(table: str, key: str, columns: str, *constraints: Any, indexed: str = "", **options: Any) -> None:
    """Columns are written `name:type`, with `?` after those that may be empty. The first names a row's owner."""
    made: list[Column[Any]] = []
    for spelling in f"{key} {columns}".split():
        name, _, kind = spelling.rstrip("?").partition(":")
        links = [_REFERS_TO[name]] if name in _REFERS_TO else []
        keys = [ForeignKey(to, name=f"fk_{table}_{name}", ondelete=None if made else "CASCADE") for to in links]
        made.append(Column(name, _TYPES[kind], *keys, nullable=spelling.endswith("?")))
    primary = PrimaryKeyConstraint(*(column.name for column in made[: len(key.split())]), name=f"pk_{table}")
    op.create_table(table, *made, primary, *constraints, **options)
    for column in indexed.split():
        op.create_index(f"ix_{table}_{column}", table, [column])


def upgrade() -> None:
    _create(
        "runs",
        "id",
        "flow status started finished? parameters:json seed:int? versions:json warnings:json error? "
        "prefect_run? report?",
        CheckConstraint("status IN ('running', 'completed', 'failed', 'crashed')", name="ck_runs_status"),
        indexed="started",
    )
    _create(
        "steps",
        "key",
        "kind plugin plugin_version distribution code_hash parameters:json facts:json details:json "
        "seconds:float made_by",
    )
    _create("tags", "run tag", "", indexed="tag")
    _create("inputs", "run position:int", "name path member? size:int? sha256? step? error?", indexed="sha256 step")
    _create("run_steps", "run position:int", "step part:json reused:bool", indexed="step")
    _create("step_parents", "step position:int", "parent", indexed="parent")
    _create("step_files", "step name", "file size:int", indexed="file")
    _create("step_metrics", "step name", "value:float?")
    _create("step_rows", "step name position:int", "data:json", sqlite_with_rowid=False)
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
