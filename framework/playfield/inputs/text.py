"""Text files in whatever encoding they were saved."""

import codecs
import json
from collections.abc import Iterator
from contextlib import contextmanager

from playfield.inputs.recordings import Recording

_BLOCK = 1 << 20
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32"}
_MARKS |= {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


def head_text(recording: Recording, encoding: str | None = None) -> str:
    """The start of the file, good enough to recognise it by."""
    head = recording.head
    name = encoding or _evident_encoding(head) or ("utf-8" if _is_utf8(iter([head])) else "cp1252")
    return codecs.getincrementaldecoder(name)("replace").decode(head).lstrip("\ufeff")


def encoding_of(recording: Recording, given: str | None = None) -> tuple[str, list[str]]:
    """UTF-8 or UTF-16 if the file is that, else Windows-1252, with a warning since that is a guess."""
    if name := given or _evident_encoding(recording.head):
        return name, []
    if _is_utf8(_blocks(recording)):
        return "utf-8", []
    return "cp1252", ["is not UTF-8, and was read as Windows-1252. If names look wrong, use --set encoding=NAME."]


def text_blocks(recording: Recording, encoding: str) -> Iterator[str]:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for number, block in enumerate(_blocks(recording)):
            text = decoder.decode(block)
            line += text.count("\n")
            yield text if number else text.lstrip("\ufeff")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line += error.object[: error.start].count(b"\n")
        raise recording.error(f"line {line} is not {encoding} text. Name the encoding: --set encoding=NAME") from None


def whole_text(recording: Recording, encoding: str | None = None, most_bytes: int = 1 << 28) -> tuple[str, list[str]]:
    """The file's text, and a warning if its encoding had to be guessed. A larger file is refused."""
    recording.read_bytes(most_bytes)  # refuses a file that is too large, before anything is decoded
    name, warnings = encoding_of(recording, encoding)
    return "".join(text_blocks(recording, name)), warnings


@contextmanager
def json_errors(recording: Recording) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise recording.error(f"line {error.lineno}, column {error.colno}: {error.msg.lower()}") from None
    except (RecursionError, ValueError):
        raise recording.error("the JSON is nested too deeply or has too long a number") from None


def _blocks(recording: Recording) -> Iterator[bytes]:
    with recording.open() as stream:
        yield from iter(lambda: stream.read(_BLOCK), b"")


def _evident_encoding(head: bytes) -> str | None:
    for mark, name in _MARKS.items():
        if head.startswith(mark):
            return name
    even, odd = head[:400:2].count(0), head[1:400:2].count(0)
    if max(even, odd) > len(head[:400]) / 4 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _is_utf8(blocks: Iterator[bytes]) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for block in blocks:
            decoder.decode(block)
    except UnicodeDecodeError:
        return False
    return True
