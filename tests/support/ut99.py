"""Writing a real UT99 demo again, under other sizes or with other values. What comes out is synthetic."""

import struct
from dataclasses import dataclass, field, replace
from functools import cache

import playfield
from playfield_plugins.formats.unreal import wire
from playfield_plugins.formats.unreal.classes import fields_of
from playfield_plugins.formats.unreal.stream import open_stream

WIDTHS = {"bool": 1, "byte": 8, "int": 32, "float": 32, "color": 32, "plane": 64}
fields_of = cache(fields_of)


def plain(value, count):
    """Bits are written as a text of 0 and 1, in the order of the file."""
    return format(value, f"0{count}b")[::-1] if count else ""


def below(value, limit):
    bits, so_far, weight = "", 0, 1
    while so_far + weight < limit:
        bits, so_far, weight = bits + str(value // weight % 2), so_far + (value & weight), weight * 2
    return bits


def text(value):
    return "".join(plain(byte, 8) for byte in bytes([len(value) + 1]) + value.encode("latin-1") + b"\0")


def real(value):
    return plain(struct.unpack("<I", struct.pack("<f", value))[0], 32)


@dataclass
class Bunch:
    time: float
    channel: int
    opens: int = 0
    closes: int = 0
    kind: str | None = None
    """The actor's standard class, if its fields are understood."""
    parts: list = field(default_factory=list)
    """Bits, and pairs such as ("object", 12) for the numbers that depend on a size."""

    def sets(self, name, bits):
        names = [one["name"] for one in fields_of(self.kind, 17)]
        return replace(self, parts=[*self.parts, ("field", names.index(name)), bits])


class _Parser:
    def __init__(self, bits, sizes):
        self.bits, self.sizes, self.parts = bits, sizes, []

    def copy(self, count):
        self.parts.append(plain(value := self.bits.take(count), count))
        return value

    def number(self, limit):
        value, weight = 0, 1
        while value + weight < limit:
            value, weight = value + weight * self.bits.take(1), weight * 2
        return value

    def sized(self, what):
        self.parts.append((what, value := self.number(self.sizes[what])))
        return value

    def value(self, kind):
        if kind == "vector":
            self.copy(3 * (self.copy(4) + 2))
        elif kind == "rotator":
            for _ in range(3):
                self.copy(8 * self.copy(1))
        elif kind == "object" and self.copy(1):
            self.parts.append(below(self.number(1023), 1023))
        elif kind in ("object", "name"):
            return self.sized(kind)
        elif kind == "str":
            self.copy(8 * self.copy(8))
        else:
            self.copy(WIDTHS.get(kind) or int(kind.removeprefix("enum")))
        return None

    def fields(self, table):
        while self.bits.left and (index := self.sized("field")) < len(table):
            one = table[index]
            self.copy(8 * ("array" in one))
            for kind in one.get("call", [one.get("type")]):
                if "call" not in one or kind == "bool" or self.copy(1):
                    self.value(kind)


def parse(path, seconds, objects, names, classes, counts):
    """`classes` gives the standard class of each entry that is to be understood, and `counts` its fields."""
    stream, kinds, bunches = open_stream(playfield.Recording(path))[0], {}, []
    for time, row in zip(stream.time.tolist(), stream.bunches[stream.time <= seconds].tolist(), strict=False):
        parser = _Parser(stream.bits(row[wire.START], row[wire.END]), {"object": objects, "name": names})
        if row[wire.OPENS] and row[wire.CHANNEL]:
            kinds[row[wire.ACTOR]] = kind = classes.get(parser.value("object"))
            parser.copy(96 * (kind not in (None, "LevelInfo")))
        if kind := kinds.get(row[wire.ACTOR]):
            parser.sizes["field"] = counts[kind]
            parser.fields(fields_of(kind, 17))
        parser.copy(parser.bits.left)
        bunches.append(Bunch(time, *row[wire.CHANNEL : wire.CLOSES + 1], kind, parser.parts))
    return bunches


def write(path, bunches, objects, names, counts, renumber=lambda what, number: number):
    records = []
    for frame, bunch in enumerate(sorted(bunches, key=lambda bunch: bunch.time)):
        sizes = {"object": objects, "name": names, "field": counts.get(bunch.kind)}
        payload = "".join(p if isinstance(p, str) else below(renumber(*p), sizes[p[0]]) for p in bunch.parts)
        head = f"01{bunch.opens}{bunch.closes}0{below(bunch.channel, 1023)}"
        head += plain(2 if bunch.channel else 1, 3 * bunch.opens) + plain(len(payload), 12)
        bits = plain(frame % 16384, 14) + head + payload + "1"
        packet = int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")
        (stamp,) = struct.unpack("<I", struct.pack("<f", bunch.time))
        records.append(struct.pack("<4I", frame, stamp & 0x7FFFFF, stamp >> 23 << 20, len(packet)) + packet)
    path.write_bytes(b"".join(records))
    return path
