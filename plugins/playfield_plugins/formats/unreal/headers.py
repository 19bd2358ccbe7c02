"""Telling demos apart by their first bytes. Several engines use the extension `.dem`."""

import re
from contextlib import suppress
from typing import Any

UT2004 = b"UT2004 DEMO FILE"

_OTHER_ENGINES = {
    rb"HL2DEMO\0": "Source",
    rb"HLDEMO\0": "Half-Life",
    rb"PBDEMS2\0|PBUFDEM\0": "Source 2 or Dota 2",
    rb"(?s)-?\d{1,2}\n..\0\0": "Quake 1",
}
_ROUTES = (
    "What works: UT99 demos, UT2004 position traces (.dat), or a table of time, player, x, y and z "
    "logged by a mod or exported by a parser for that game"
)


class Bits:
    """Bits from the lowest of each byte upwards, as Unreal writes them."""

    def __init__(self, value: int, count: int) -> None:
        self._value, self.left = value, count

    def take(self, count: int) -> int:
        if count > self.left:
            raise EOFError
        taken = self._value & ((1 << count) - 1)
        self._value, self.left = self._value >> count, self.left - count
        return taken

    def text(self) -> str:
        return self._characters().removesuffix("\0")

    def proper_text(self) -> str | None:
        """None unless it is empty, or ends in a zero and holds no other control character."""
        with suppress(EOFError):
            if proper := re.fullmatch(r"(?:([^\0-\x1f\ufffd]*)\0)?", self._characters()):
                return proper[1] or ""
        return None

    def _characters(self) -> str:
        byte = self.take(8)
        is_wide, more, length, shift = byte >> 7, byte & 64, byte & 63, 6
        while more:
            byte = self.take(8)
            more, length, shift = byte & 128, length | (byte & 127) << shift, shift + 7
        size = length << is_wide
        raw = self.take(8 * size).to_bytes(size, "little")
        return raw.decode("utf-16-le" if is_wide else "latin-1", "replace")


def is_ut99(head: bytes) -> bool:
    """There is no signature, but the first packet opens channel 0 with a text that starts `USES `."""
    if not 0 < (length := int.from_bytes(head[12:16], "little")) <= 512:
        return False
    bits = Bits(int.from_bytes(head[16 : 16 + length], "little"), 8 * length)
    with suppress(EOFError):
        _, acknowledges, opens, _, reliable, channel = map(bits.take, (14, 1, 2, 1, 1, 10))
        _, kind, _ = map(bits.take, (10 * reliable, 3, 12))
        return (acknowledges, opens, channel, kind) == (0, 3, 0, 1) and bits.text().startswith("USES ")
    return False


def ut2004_header(head: bytes) -> dict[str, Any]:
    """As much as can be read. Texts that are not text show that the layout is another, and end the reading."""
    bits, facts = Bits(int.from_bytes(head[17:], "little"), 8 * len(head[17:])), dict[str, Any](format="UT2004 demo")
    with suppress(EOFError):
        facts["version"] = bits.take(32)
        for name, unknown_bits in (("map", 0), ("game_type", 96), ("recorded_by", 0), ("date", 0)):
            if (text := bits.proper_text()) is None:
                return facts
            facts[name] = text
            bits.take(unknown_bits)
        facts["packages"] = bits.take(32)
    return facts


def why_unreadable(head: bytes) -> str:
    if not head:
        return "the file is empty"
    if head.startswith(UT2004):
        return f"positions cannot be read from UT2004 demos yet, since that needs the game's class tables. {_ROUTES}."
    for signature, engine in _OTHER_ENGINES.items():
        if re.match(signature, head):
            return f"a demo of the {engine} engine, which Playfield does not read. {_ROUTES}."
    return f"not a UT99 demo. If it is from UT2003, positions cannot be read from those yet. {_ROUTES}."
