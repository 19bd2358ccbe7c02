"""The names that users give to runs."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert

from playfield.model.errors import UsageError
from playfield.registry import schema


def set_tags(connection: Connection, run: str, tags: Sequence[str], remove: bool = False) -> None:
    if {"latest", ""} & {*tags}:
        raise UsageError("A tag cannot be empty or `latest`.")
    connection.execute(delete(schema.tags).where(schema.tags.c.run == run, schema.tags.c.tag.in_(tags)))
    if tags and not remove:
        connection.execute(insert(schema.tags), [{"run": run, "tag": tag} for tag in set(tags)])
