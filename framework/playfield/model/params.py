"""Parameters, declared once as a pydantic model."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias, TypeVar

import pydantic

from playfield.model.errors import UsageError, unknown


class Params(pydantic.BaseModel):
    """A plugin's parameters. Validation, help, `--set` and provenance all derive from this model."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _several(given: Any) -> Any:
    return () if given is None else (given,) if isinstance(given, str) else given


Names: TypeAlias = Annotated[tuple[str, ...], pydantic.BeforeValidator(_several)]
"""One name or several. A name is never split at commas, since names may hold them."""
Seed: TypeAlias = Annotated[int, pydantic.Field(ge=0, description="Seeds every random choice.")]
Model = TypeVar("Model", bound=Params)


def validated(model: type[Model], given: Mapping[str, Any], owner: str) -> Model:
    """The parameters, or a UsageError that names the first mistake."""
    try:
        return model(**given)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]) if problem["loc"] else ""
        if problem["type"] == "extra_forbidden":
            raise UsageError(unknown(f"{owner} parameter", name, model.model_fields)) from None
        if problem["type"] == "missing":
            raise UsageError(f"{owner} needs its parameter {name}.") from None
        value = f"{name}={problem['input']!r}: " if name else ""
        raise UsageError(f"{owner}: {value}{problem['msg'].removeprefix('Value error, ')}.") from None
