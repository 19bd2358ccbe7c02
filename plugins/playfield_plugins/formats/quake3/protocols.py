"""What differs between the network protocols that Quake III demos are written in."""

import csv
import re
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import PurePath

_GAMESTATE = re.compile(rb"(?:\x01|\x05.{4}[^\0]*\0)*\x02.{4}\x03\0\0\\", re.DOTALL)


@cache
def format_table(name: str) -> list[dict[str, str]]:
    """The rows of one of the bundled tables of format facts."""
    text = (resources.files(__package__) / "tables" / f"{name}.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


@dataclass(frozen=True)
class Protocol:
    number: int
    game: str
    field_table: int
    first_player_string: int = 544
    event_base: int = 13
    pickup_event: int = 19
    obituary_event: int = 60
    start_string: int = 21  # the server time at which the level started
    intermission_string: int = 22
    encoding: str = "latin-1"


def _quake_live(number: int, encoding: str = "latin-1") -> Protocol:
    return Protocol(
        number,
        "Quake Live",
        field_table=number,
        first_player_string=529,
        pickup_event=15,
        obituary_event=58,
        start_string=13,
        intermission_string=14,
        encoding=encoding,
    )


PROTOCOLS = {
    protocol.number: protocol
    for protocol in (
        Protocol(43, "Quake III", 43, event_base=12, obituary_event=58, start_string=13, intermission_string=14),
        Protocol(48, "Quake III", 48),
        Protocol(66, "Quake III", 68),
        Protocol(67, "Quake III", 68),
        Protocol(68, "Quake III", 68),
        Protocol(70, "OpenArena", 68),
        Protocol(71, "OpenArena or ioquake3", 68),
        _quake_live(73),
        _quake_live(90),
        _quake_live(91, "utf-8"),
    )
}
EXTENSIONS = {".dm3" if number == 43 else f".dm_{number}": PROTOCOLS[number] for number in PROTOCOLS}


def protocol_by_name(file_name: str) -> Protocol | None:
    return EXTENSIONS.get(PurePath(file_name).suffix.lower())


def candidates_by_content(head: bytes) -> list[Protocol]:
    """The protocols, one for each field table, in which these bytes could start a demo.

    A demo has no magic number, but its first message holds a gamestate, perhaps after some
    commands, and that starts with the server's info string.
    """
    if not 0 < int.from_bytes(head[4:8], "little") <= 32768:
        return []
    plain = head[8:4096]
    if any(_GAMESTATE.match(_huffman_decoded(start), 4) for start in (plain[:64], plain)):  # the first is quick
        return [PROTOCOLS[number] for number in (68, 73, 90, 91)]
    return [PROTOCOLS[number] for number, start in ((43, 0), (48, 4)) if _GAMESTATE.match(plain, start)]


def _huffman_decoded(data: bytes) -> bytes:
    bits, symbols = int.from_bytes(data, "little"), bytearray()
    codes = huffman_codes()
    while bits and (code := codes[bits & 2047]):
        symbols.append(code[0])
        bits >>= code[1]
    return bytes(symbols)


@cache
def huffman_codes() -> list[tuple[int, int] | None]:
    """The symbol and code length for each value of the next 11 bits. One value is no code."""
    codes: list[tuple[int, int] | None] = [None] * 2048
    for row in format_table("huffman"):
        length = int(row["bit_length"])
        codes[int(row["code_lsb_first"]) :: 1 << length] = [(int(row["symbol"]), length)] * (2048 >> length)
    return codes
