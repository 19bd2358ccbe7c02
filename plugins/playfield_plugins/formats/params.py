"""Parameters that several sources declare."""

from typing import Annotated

from pydantic import Field

MapName = Annotated[str | None, Field(description="The map, for files that do not name it.")]
