"""What can be wrong with a mesh, and the limits on its size."""

from collections.abc import Iterator
from contextlib import contextmanager

from playfield import InputError, Recording
from playfield_plugins.formats.levels.tables import MOST_TRIANGLES

MOST_BYTES = 1 << 28


class BadMeshError(Exception):
    """Says what is wrong, in words that follow the file's name."""


class TooManyTrianglesError(BadMeshError):
    def __init__(self) -> None:
        super().__init__(f"has over {MOST_TRIANGLES:,} triangles, the limit. Export the collision or navigation mesh")


@contextmanager
def naming_the_file(recording: Recording) -> Iterator[None]:
    """A glTF's JSON is followed as it stands, so Python's own errors are those of the file."""
    try:
        yield
    except InputError:
        raise
    except BadMeshError as problem:
        raise recording.error(str(problem)) from None
    except KeyError as missing:
        raise recording.error(f"is damaged: it lacks the member {missing}") from None
    except (AttributeError, TypeError):
        raise recording.error("is damaged: a member of its JSON has the wrong type") from None
    except (ValueError, IndexError, OverflowError, RecursionError) as error:
        raise recording.error(f"is damaged, or no mesh ({error})") from None
