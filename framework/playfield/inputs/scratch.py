"""Temporary folders that do not outlast their process for long, however it ends.

The process holds a lock on a file in each. A folder whose lock is free was abandoned, and anybody may remove it.
"""

import os
import platform
import secrets
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# On a network drive, one machine may not see another's locks. So each looks after its own folders only.
_PREFIX = f".playfield-{zlib.crc32(os.fsencode(platform.node())):08x}-"
_LOCK = "lock"
_CONTENT = "content"  # made once the lock is held, so that a folder is never taken for abandoned while it is set up
_PRIVATE = 0o700
_AS_USUAL = 0o777

_in_use: dict[Path, int] = {}  # each with the id of its process, since a fork inherits this


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder for the length of the block, in `parent` or else among the system's temporary files.

    If the process is killed, the next use of the same place removes it.
    """
    # A file that is moved out of a private folder would stay private on Windows.
    mode = _AS_USUAL if parent else _PRIVATE
    parent = _place(parent)
    remove_abandoned(parent)
    folder = parent / f"{_PREFIX}{secrets.token_hex(8)}"
    try:
        _in_use[folder] = os.getpid()
        folder.mkdir(mode)
        with _locked(folder):
            (folder / _CONTENT).mkdir()
            yield folder / _CONTENT
    finally:
        _remove_if_own(folder)


def remove_abandoned(parent: Path | None = None) -> None:
    """Remove the scratch folders that this user's ended processes left there."""
    with suppress(OSError):  # a folder may be open to writing but not to listing
        for folder in _place(parent).glob(f"{_PREFIX}*"):
            if folder not in _in_use and _is_abandoned(folder):
                shutil.rmtree(folder, ignore_errors=True)


def remove_own() -> None:
    """For a process that is about to end without unwinding."""
    for folder in list(_in_use):
        _remove_if_own(folder)


def _place(parent: Path | None) -> Path:
    return Path(parent or tempfile.gettempdir()).absolute()


def _remove_if_own(folder: Path) -> None:
    if _in_use.get(folder) == os.getpid():
        shutil.rmtree(folder, ignore_errors=True)
        _in_use.pop(folder, None)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """On a file system without locks the folder is still of use. Nobody can then tell that it was abandoned."""
    from filelock import FileLock

    with ExitStack() as stack:
        with suppress(NotImplementedError, OSError):
            stack.enter_context(FileLock(folder / _LOCK, timeout=0, thread_local=False))
        yield


def _is_abandoned(folder: Path) -> bool:
    from filelock import FileLock

    try:
        is_mine = sys.platform == "win32" or folder.lstat().st_uid == os.getuid()
        if not is_mine or not (folder / _CONTENT).is_dir():
            return False
        with FileLock(folder / _LOCK, timeout=0):
            return True
    except (NotImplementedError, OSError):  # which includes finding it locked
        return False
