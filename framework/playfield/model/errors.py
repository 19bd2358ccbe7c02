"""Errors whose message is meant for the user, as one line and without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class PlayfieldError(Exception):
    """The base of every error that Playfield raises on purpose."""


class InputError(PlayfieldError, ValueError):
    """A file cannot be read, or its data cannot carry the analysis asked for."""


class UsageError(PlayfieldError, ValueError):
    """A name or parameter is wrong, whatever the data."""


class RegistryError(PlayfieldError):
    """The registry cannot be opened or written, or lacks what was asked for."""


class PlayfieldWarning(UserWarning):
    """The result stands, but something was left out or is in doubt."""


def unknown(what: str, name: str, choices: Iterable[str]) -> str:
    """A message for a name that does not exist, with the nearest one and the choices."""
    names = sorted(choices)
    nearest = get_close_matches(name, names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"There is no {what} {name!r}.{hint} Choose from: {', '.join(names) or '(none)'}."


def explain(error: BaseException) -> str:
    """One line that says what went wrong."""
    if isinstance(error, PlayfieldError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(f"{type(error).__name__}: {error}".split())
