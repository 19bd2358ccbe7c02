"""Writing a file so that it is either whole or as it was."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from playfield.inputs.scratch import scratch_folder
from playfield.model.errors import PlayfieldError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose content takes the place of `path` once the block has ended well."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(path.parent) as folder:
            draft = folder / "draft"
            with draft.open("wb") as stream:
                yield stream
            draft.replace(path)
    except OSError as error:
        raise PlayfieldError(f"{path} cannot be written: {error.strerror or error}.") from error
