"""Synthetic protocol-68 demos, for the cases that no real sample holds."""

import struct

from playfield_plugins.formats.quake3.protocols import format_table

_CODES = {int(row["symbol"]): row["bits_in_stream_order"][1:] for row in format_table("huffman")}
_FIELDS = {
    record: [row for row in format_table("fields") if (row["table"], row["record"]) == ("68", record)]
    for record in ("player", "entity")
}


def bits(value, width):
    raw = "".join(str(value >> bit & 1) for bit in range(width % 8))
    return raw + "".join(_CODES[value >> shift & 255] for shift in range(width % 8, width, 8))


def _text(text):
    return "".join(bits(byte, 8) for byte in text.encode("latin-1") + b"\0")


def _delta(record, values):
    coded = bits(len(_FIELDS[record]), 8)
    for field in _FIELDS[record]:
        if (value := values.get(field["name"])) is None:
            coded += "0"
            continue
        coded += "11" if record == "entity" else "1"
        if field["type"] == "float":
            coded += "1" + bits(int.from_bytes(struct.pack("<f", value), "little"), 32)
        else:
            coded += bits(value, int(field["bits"]))
    return coded


def _at(prefix, position):
    return {f"{prefix}[{axis}]": value for axis, value in enumerate(position)}


def other_player(position, flags=0):
    return {"eType": 1, "eFlags": flags, **_at("pos.trBase", position)}


def obituary(victim, position, killer=1022, cause=10):
    names = {"eType": 73, "otherEntityNum": victim, "otherEntityNum2": killer, "eventParm": cause}
    return names | _at("pos.trBase", position)


class SyntheticDemo:
    def __init__(self, players=("Ann",), map="synthetic", mod="baseq3", strings=None, game_type=0):
        self._blocks, self._pending, self._commands, self._time = [], "", 0, 1000
        self.gamestate(players, map, mod, strings, game_type)

    def gamestate(self, players, map, mod="baseq3", strings=None, game_type=0):
        strings = {0: f"\\mapname\\{map}\\gamename\\{mod}\\g_gametype\\{game_type}", **(strings or {})}
        strings |= {544 + slot: f"n\\{name}\\t\\0" for slot, name in enumerate(players)}
        entries = "".join(bits(3, 8) + bits(index, 16) + _text(text) for index, text in strings.items())
        self.message(bits(2, 8) + bits(self._commands, 32) + entries + bits(8, 8) + bits(0, 32) * 2)

    def command(self, text, number=None):
        self._commands += number is None
        self.add(bits(5, 8) + bits(number or self._commands, 32) + _text(text))

    def add(self, coded):
        """Put an operation in front of the next snapshot."""
        self._pending += coded

    def snapshot(self, position, entities=None, *, flags=0, health=100, spawns=1, step=50, move_type=0):
        self._time += step
        coded = bits(7, 8) + bits(self._time, 32) + bits(0, 8) * 3
        coded += _delta("player", {"eFlags": flags, "pm_type": move_type, **_at("origin", position)})
        coded += "11" + bits(1, 16) + bits(health, 16) + "1" + bits(1 << 4, 16) + bits(spawns, 16) + "00"
        for number, values in sorted((entities or {}).items()):
            coded += bits(number, 10) + "01" + _delta("entity", values)
        self.message(coded + bits(1023, 10))

    def message(self, coded):
        stream, self._pending = bits(0, 32) + self._pending + coded + bits(8, 8), ""
        body = int(stream[::-1], 2).to_bytes(len(stream) // 8 + 1, "little")
        self._blocks.append(struct.pack("<ii", len(self._blocks), len(body)) + body)

    def repeat_last_block(self):
        self._blocks.append(self._blocks[-1])

    def save(self, path):
        path.write_bytes(b"".join(self._blocks) + struct.pack("<ii", -1, -1))
        return path


def blocks_of(data):
    blocks, offset = [], 0
    while offset + 8 <= len(data) and (length := struct.unpack_from("<i", data, offset + 4)[0]) >= 0:
        blocks.append(data[offset : offset + 8 + length])
        offset += 8 + length
    return blocks
