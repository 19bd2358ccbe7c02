"""What a file of Python may import, at its top or inside any function. Nothing is run to find out."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import PurePath

_IMPORTING_FUNCTIONS = ("import_module", "__import__")


@cache
def imported_names(source: bytes) -> frozenset[str]:
    """Top-level names only. Relative imports are left out, since they stay inside their package."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # then it cannot be imported either
        return frozenset()
    names = {name.partition(".")[0] for node in ast.walk(tree) for name in _modules_named_by(node)}
    return frozenset(name for name in names if name.isidentifier())


def _modules_named_by(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names=aliases):
            yield from (alias.name for alias in aliases)
        case ast.ImportFrom(module=str(module), level=0):
            yield module
        case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called), args=[ast.Constant(value=str(name)), *_]):
            if called in _IMPORTING_FUNCTIONS:
                yield name
        case ast.Constant(value=str(text)) if text.endswith(".py"):  # a file that is loaded by its path
            yield PurePath(text).stem
