"""Tables in memory as inputs. Each is saved as Parquet, and from there on is a file like any other."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from playfield.inputs.saving import replacing
from playfield.model.frames import as_table, is_table


def with_files_for_tables(value: Any, folder: Path) -> Any:
    """The value, with a path in place of each pandas, Polars or Arrow table in it. Equal tables give equal files."""
    if is_table(value):
        return _saved(value, folder)
    if isinstance(value, Mapping):
        return {key: with_files_for_tables(item, folder) for key, item in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return [with_files_for_tables(item, folder) for item in value]
    return value


def _saved(frame: Any, folder: Path) -> Path:
    import pyarrow as pa
    import pyarrow.parquet as pq

    content = pa.BufferOutputStream()
    pq.write_table(as_table(frame).combine_chunks(), content)
    data = content.getvalue()
    path = folder / hashlib.sha256(data).hexdigest()[:32] / "table.parquet"
    if not path.exists():
        with replacing(path) as stream:
            stream.write(data)
    return path
