import pyarrow as pa


def table_of(rows, **columns):
    return pa.Table.from_pylist(list(rows), pa.schema(columns))
