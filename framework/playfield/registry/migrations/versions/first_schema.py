"""The first schema."""

from alembic import op

revision = "0001"
down_revision = None

_RUN = "run TEXT NOT NULL CONSTRAINT fk_{table}_run REFERENCES runs (id) ON DELETE CASCADE"
_STEP = 'step TEXT NOT NULL CONSTRAINT fk_{table}_step REFERENCES steps ("key") ON DELETE CASCADE'

# Each table's columns, primary key and indexed columns.
_TABLES = {
    "runs": (
        """id TEXT NOT NULL, flow TEXT NOT NULL, status TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
        parameters JSON NOT NULL, seed INTEGER, versions JSON NOT NULL, warnings JSON NOT NULL,
        error TEXT, prefect_run TEXT, report TEXT,
        CONSTRAINT ck_runs_status CHECK (status IN ('running', 'completed', 'failed', 'crashed'))""",
        "id",
        ["started"],
    ),
    "steps": (
        """"key" TEXT NOT NULL, kind TEXT NOT NULL, plugin TEXT NOT NULL, plugin_version TEXT NOT NULL,
        distribution TEXT NOT NULL, code_hash TEXT NOT NULL, parameters JSON NOT NULL, facts JSON NOT NULL,
        details JSON NOT NULL, seconds FLOAT NOT NULL, made_by TEXT NOT NULL""",
        '"key"',
        [],
    ),
    "tags": (f"{_RUN}, tag TEXT NOT NULL", "run, tag", ["tag"]),
    "inputs": (
        f"""{_RUN}, position INTEGER NOT NULL, name TEXT NOT NULL, path TEXT NOT NULL, member TEXT,
        size INTEGER, sha256 TEXT, step TEXT CONSTRAINT fk_inputs_step REFERENCES steps ("key"), error TEXT""",
        "run, position",
        ["sha256", "step"],
    ),
    "step_parents": (
        f"""{_STEP}, position INTEGER NOT NULL,
        parent TEXT NOT NULL CONSTRAINT fk_step_parents_parent REFERENCES steps ("key")""",
        "step, position",
        ["parent"],
    ),
    "step_files": (
        f"{_STEP}, name TEXT NOT NULL, file TEXT NOT NULL, size INTEGER NOT NULL",
        "step, name",
        ["file"],
    ),
    "step_metrics": (f"{_STEP}, name TEXT NOT NULL, value FLOAT", "step, name", []),
    "step_rows": (
        f"{_STEP}, name TEXT NOT NULL, position INTEGER NOT NULL, data JSON NOT NULL",
        "step, name, position",
        [],
    ),
    "run_steps": (
        f"""{_RUN}, position INTEGER NOT NULL,
        step TEXT NOT NULL CONSTRAINT fk_run_steps_step REFERENCES steps ("key"),
        part JSON NOT NULL, reused BOOLEAN NOT NULL""",
        "run, position",
        ["step"],
    ),
}


def upgrade() -> None:
    for table, (columns, key, indexed) in _TABLES.items():
        definition = f"{columns.format(table=table)}, CONSTRAINT pk_{table} PRIMARY KEY ({key})"
        op.execute(f"CREATE TABLE {table} ({definition}){' WITHOUT ROWID' if table == 'step_rows' else ''}")
        for column in indexed:
            op.create_index(f"ix_{table}_{column}", table, [column])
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
