"""Text files in whatever encoding they were saved."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO

from charset_normalizer import from_bytes

from playfield.inputs.recordings import HEAD_BYTES, Recording

_BLOCK = 1 << 20
_NARROW = ["utf_8", "cp1252"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]  # nearly any bytes pass for these, but text in them has zeros
_GUESSED = "is not UTF-8, and was read as Windows-1252. If names look wrong, use --set encoding=NAME."


def head_text(recording: Recording, encoding: str | None = None) -> str:
    """The start of the file, good enough to recognise it by."""
    return _decoded_head(recording.head, encoding)[0]


def whole_text(recording: Recording, encoding: str | None = None, most_bytes: int = 1 << 28) -> tuple[str, list[str]]:
    """The file's text, with each line ending in a line feed, and a warning if its encoding had to be guessed.

    A file of more than `most_bytes` is refused.
    """
    recording.read_bytes(most_bytes)
    name, warnings = encoding_of(recording, encoding)
    with open_text(recording, name) as text:
        return text.read().lstrip("\ufeff"), warnings


def is_binary(head: str) -> bool:
    return len(re.findall("[\1-\b\x0e-\x19]", head[:1000])) > max(len(head[:1000]) / 50, 1)


def encoding_of(recording: Recording, given: str | None = None) -> tuple[str, list[str]]:
    """The whole file's encoding, whose first accent may come late; and a warning if it is a guess."""
    name = _decoded_head(recording.head, given)[1]
    if name == "utf_8" and not given and len(recording.head) == HEAD_BYTES and recording.head.isascii():
        with recording.open() as stream:
            accented = next((block for block in iter(lambda: stream.read(_BLOCK), b"") if not block.isascii()), b"")
            accented += stream.readline(_BLOCK)
        name = _encoding(recording.head + (_whole_characters(accented) if len(accented) == 2 * _BLOCK else accented))
    return name, [_GUESSED] if name == "cp1252" and not given else []


@contextmanager
def open_text(recording: Recording, encoding: str) -> Iterator[IO[str]]:
    try:
        with recording.open() as stream, io.TextIOWrapper(stream, encoding) as text:
            yield text
    except UnicodeError:
        with recording.open() as stream, io.TextIOWrapper(stream, encoding, "replace") as text:
            line = next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)
        raise recording.error(f"line {line} is not {encoding} text. Name the encoding: --set encoding=NAME") from None


@lru_cache(maxsize=8)  # every source asks
def _decoded_head(head: bytes, given: str | None) -> tuple[str, str]:
    name = given or _encoding(_whole_characters(head) if len(head) == HEAD_BYTES else head)
    return io.TextIOWrapper(io.BytesIO(head), name, "replace").read().lstrip("\ufeff"), name


def _encoding(data: bytes) -> str:
    """All of the data must decode. Only its start, a header, must look like text: players' names often do not."""
    allowed = _NARROW + _WIDE if b"\0" in data else _NARROW
    found = from_bytes(data, steps=1, chunk_size=20, threshold=9, cp_isolation=allowed, preemptive_behaviour=False)
    return next((match.encoding for match in found), "utf_8")


def _whole_characters(data: bytes) -> bytes:
    """Of data that was cut off."""
    while not data[-2:].isascii():
        data = data[:-64]
    return data
