"""Noticing whether a source looks at where a file lies, in which case its result holds only for that place."""

from typing import Any

from playfield.inputs.recordings import Recording


def watched(recording: Recording, looks: set[str]) -> Recording:
    """The same recording, which adds to `looks` when its `path` or `member` is asked for."""
    return _Watched(recording, looks)


def unwatched(recording: Recording) -> Recording:
    """For the framework's own use of the path, which a step's key covers already."""
    return object.__getattribute__(recording, "__dict__").get("watched", recording)  # type: ignore[no-any-return]


class _Watched(Recording):
    def __init__(self, recording: Recording, looks: set[str]) -> None:
        object.__getattribute__(self, "__dict__").update(watched=recording, looks=looks)

    def __getattribute__(self, name: str) -> Any:
        if name in ("path", "member"):
            object.__getattribute__(self, "looks").add(name)
        return getattr(unwatched(self), name)
