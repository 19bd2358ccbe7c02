"""Reading the registry."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import Row, select

from playfield.errors import RegistryError, UsageError, unknown
from playfield.registry import liveness, schema
from playfield.registry.database import Database, registry_path
from playfield.registry.records import InputRecord, RunRecord, StepRecord

if TYPE_CHECKING:
    import pyarrow as pa

    from playfield.registry.store import Store


class Registry:
    """Stored runs, their results and their lineage.

    The path defaults to `PLAYFIELD_REGISTRY`, then `./registry.db`. A run is named by its id, the
    start of its id, or `latest`.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = registry_path(path)
        self._database = Database(self.path)
        self.folder = self._database.folder

    def runs(self, limit: int | None = None) -> list[RunRecord]:
        """The runs, newest first."""
        return self._runs(select(schema.runs).limit(limit))

    def run(self, name: str) -> RunRecord:
        query = select(schema.runs)
        if name == "latest":
            found = self._runs(query.limit(1))
        else:
            found = self._runs(query.where(schema.runs.c.id.startswith(name, autoescape=True)).limit(5))
        if not found or not name:
            raise RegistryError(f"There is no run {name!r} in {self.path}. `playfield runs` lists them.")
        if len(found) > 1:
            raise RegistryError(f"Several runs start with {name!r}: {', '.join(run.id for run in found)}.")
        return found[0]

    def inputs(self, run: str) -> list[InputRecord]:
        """The files that a run was given, readable or not."""
        table, run = schema.inputs, self.run(run).id
        columns = [table.c[name] for name in InputRecord.__dataclass_fields__]
        with self._database.reading() as connection:
            rows = connection.execute(select(*columns).where(table.c.run == run).order_by(table.c.position))
            return [InputRecord(*row) for row in rows]

    def steps(self, run: str) -> list[StepRecord]:
        """A run's steps, in order."""
        used, run = schema.run_steps, self.run(run).id
        keys = select(used.c.step).where(used.c.run == run)
        parents: defaultdict[str, list[str]] = defaultdict(list)
        files: defaultdict[str, dict[str, str]] = defaultdict(dict)
        with self._database.reading() as connection:
            links = schema.step_parents
            for row in connection.execute(select(links).where(links.c.step.in_(keys)).order_by("position")):
                parents[row.step].append(row.parent)
            for row in connection.execute(select(schema.step_files).where(schema.step_files.c.step.in_(keys))):
                files[row.step][row.name] = row.file
            query = select(schema.steps, used.c.part, used.c.reused).join(used).where(used.c.run == run)
            return [
                StepRecord(**row._asdict(), parents=parents[row.key], files=files[row.key])
                for row in connection.execute(query.order_by(used.c.position))
            ]

    def tables(self, run: str) -> list[str]:
        """The names of the tables that a run stored."""
        return table_names(self.steps(run))

    def table(self, run: str, name: str, /, **where: object) -> pa.Table:
        """One stored table, over all of the run's parts, with a column such as `map` to tell them apart.

        `where` keeps only the rows with the given values, such as `guild="Nephilim"`.
        """
        from playfield.registry.tables import filtered, gather_table

        steps = self.steps(run)
        if name not in table_names(steps):
            raise UsageError(unknown("table", name, table_names(steps)))
        return filtered(gather_table(self._store, steps, name), where)

    @cached_property
    def _store(self) -> Store:
        from playfield.registry.store import Store

        return Store(self._database.folder)

    def _runs(self, query: Any) -> list[RunRecord]:
        query = query.order_by(schema.runs.c.started.desc())
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        dead = {r.id for r in rows if r.status == "running" and not liveness.is_alive(self._database, r.id)}
        if dead:  # they may have finished in the meantime
            with self._database.reading() as connection:
                rows = connection.execute(query).all()
        return [self._record(row, crashed=row.id in dead and row.status == "running") for row in rows]

    def _record(self, row: Row[Any], crashed: bool) -> RunRecord:
        fields = row._asdict() | {"report": self._database.folder / row.report if row.report else None}
        return RunRecord(**(fields | liveness.KILLED if crashed else fields))


def table_names(steps: Sequence[StepRecord]) -> list[str]:
    paths = (name.partition("/") for step in steps for name in step.files)
    names = {name for collection, _, name in paths if collection in ("tables", "bulk")}
    return sorted(names | {"features" for step in steps if step.kind == "features"})


def findings_by_part(steps: Sequence[StepRecord]) -> list[tuple[Mapping[str, Any], list[str]]]:
    """Each part that was fitted, with its conclusions first and then what they rest on."""
    parts = {str(step.part): step.part for step in steps if step.kind == "fit"}
    ordered = sorted(steps, key=lambda s: (s.kind != "analysis", -s.details.get("values", {}).get("prominence", 0)))
    return [
        (part, [text for s in ordered if s.part.items() <= part.items() for text in s.details.get("findings", ())])
        for part in parts.values()
    ]
