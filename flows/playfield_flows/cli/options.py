"""Arguments and options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from playfield.errors import UsageError

Files = Annotated[
    list[Path],
    Argument(metavar="FILE...", help="Files, folders, globs, .gz or .zip.", show_default=False, readable=False),
]
RunName = Annotated[str, Argument(metavar="RUN", help="A run's id, the start of one, or `latest`.")]
RegistryPath = Annotated[
    Path | None, Option("--registry", help="The registry; else PLAYFIELD_REGISTRY; else ./registry.db.")
]
Output = Annotated[Path | None, Option("--output", "-o", help="A .csv or .parquet file; else CSV on standard output.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON value.")]
Seed = Annotated[int, Option(help="Seeds every random choice.", min=0, max=2**32 - 1)]
Strict = Annotated[bool, Option("--strict", help="Stop at a bad file, rather than go on without it.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A plugin's parameter; `playfield plugins` lists them."),
]


def parsed_settings(settings: list[str] | None) -> dict[str, Any]:
    """Values stay text, for each parameter's own type to interpret, unless they are JSON lists or objects."""
    parsed: dict[str, Any] = {}
    for setting in settings or []:
        name, equals, value = setting.partition("=")
        if not equals:
            raise UsageError(f"--set needs NAME=VALUE, not {setting!r}.")
        try:
            parsed[name.strip()] = json.loads(value) if value.startswith(("[", "{")) else value
        except ValueError:
            parsed[name.strip()] = value
    return parsed
