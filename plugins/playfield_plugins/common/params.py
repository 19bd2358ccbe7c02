"""Types for parameters that several plugins declare."""

from typing import Annotated

from pydantic import BeforeValidator, Field

Seed = Annotated[int, Field(ge=0, description="Seeds every random choice.")]
MapName = Annotated[str | None, Field(description="The map, for files that do not name it.")]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda given: (given,) if isinstance(given, str) else given)]
"""One name or several. A name is never split at commas, since names may hold them."""
