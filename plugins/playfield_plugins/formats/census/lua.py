"""The subset of Lua that the game saves add-ons' variables in. It is data, and is never run."""

import re
from typing import Any, NoReturn

MOST_NESTING = 200

_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_NUMBER = r"-?(?:0[xX][0-9a-fA-F]{1,16}|(?:\d{1,99}\.?\d{0,99}|\.\d{1,99})(?:[eE][-+]?\d{1,4})?)(?:\#\w+)?(?![\w.])"
_GAP = r"(?:\s++|--\[(?P<{0}>=*+)\[.*?\](?P={0})\]|--(?!\[=*\[)[^\n]*+)*+"
_SCALAR = rf"{_STRING}|{_NUMBER}|(?:true|false|nil|-?inf|-?nan(?:\(ind\))?)(?!\w)"
_FIELD = re.compile(
    _GAP.format("a")
    + rf"(?:(?:\[\s*+(?P<key>{_SCALAR})\s*+\]|(?P<name>[A-Za-z_]\w*+))\s*+={_GAP.format('b')})?"
    + rf"(?:(?P<open>\{{)|(?:(?P<close>\}})|(?P<value>{_SCALAR})){_GAP.format('c')}(?P<comma>[,;])?)",
    re.DOTALL | re.ASCII,
)
_TO_NEXT_WORD = re.compile(_GAP.format("a"), re.DOTALL)
_ESCAPE = re.compile(rb"\\(?:(\d{1,3})|(.))", re.DOTALL)
_ESCAPED = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"a": b"\a", b"b": b"\b", b"f": b"\f", b"v": b"\v"}
_WORDS = {"true": True, "false": False, "nil": None}


class LuaError(ValueError):
    pass


class LuaTable(dict[Any, Any]):
    """Bare values have the keys 1, 2, 3 and so on."""

    __slots__ = ("bare", "offset")

    def __init__(self, offset: int = 0) -> None:
        self.offset, self.bare = offset, 0


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def parse(text: str) -> LuaTable:
    """The variables that the text assigns. Lines must end in a line feed."""
    table, around, at, may_go_on = LuaTable(), list[LuaTable](), 0, True
    while field := _FIELD.match(text, at):
        key, name, opens, closes, value, comma = field.group("key", "name", "open", "close", "value", "comma")
        if closes:
            if key or name or not around:
                _fail(text, field.start("close"), around)
            table = around.pop()
        else:
            if not (may_go_on if around else name):
                _fail(text, at, around)
            if not (key or name):
                table.bare += 1
            content = LuaTable(field.start("open")) if opens else _scalar(value)
            slot = name or (_scalar(key) if key else table.bare)
            if isinstance(earlier := table.get(slot), LuaTable) and earlier:  # Lua would drop it; the game never does
                raise LuaError(
                    f"line {line_at(text, _next_word(text, at))}: {slot!r} is given again, after line "
                    f"{line_at(text, earlier.offset)}. If saves were joined, give each as a file of its own"
                )
            if content is not None:
                table[slot] = content
            if isinstance(content, LuaTable):
                around.append(table)
                table = content
                if len(around) > MOST_NESTING:
                    raise LuaError(f"line {line_at(text, at)}: tables are nested more than {MOST_NESTING} deep")
        at, may_go_on = field.end(), bool(comma or opens)
    if around or _next_word(text, at) < len(text):
        _fail(text, at, around)
    return table


def _next_word(text: str, at: int) -> int:
    return gap.end() if (gap := _TO_NEXT_WORD.match(text, at)) else at


def _fail(text: str, at: int, around: list[LuaTable]) -> NoReturn:
    at = _next_word(text, at)
    if around and "\n" not in text[at:].rstrip("\n\0 "):
        raise LuaError(f"line {line_at(text, min(at, len(text) - 1))}: the file is cut off inside a table")
    raise LuaError(f"line {line_at(text, at)}: cannot make sense of {text[at : at + 40].splitlines()[0]!r}")


def _scalar(token: str) -> Any:
    if token[0] in "\"'":
        if "\\" not in token:
            return token[1:-1]
        raw = _ESCAPE.sub(lambda m: bytes([int(m[1]) & 255]) if m[1] else _ESCAPED.get(m[2], m[2]), token.encode())
        return raw[1:-1].decode(errors="replace")
    if token.isdecimal():
        return int(token)
    if token in _WORDS:
        return _WORDS[token]
    try:
        return int(token, 16) if "x" in token.lower() else float(token)
    except ValueError:  # such as 1.#INF
        return float("nan")
