"""Numbers and lists as they read in a sentence."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {plural(number, noun)}"


def plural(number: int, noun: str) -> str:
    return noun if number == 1 else f"{noun}s"


def listed(items: Sequence[str], most: int = 6) -> str:
    """`a, b and c`; beyond `most` items, `a, b and 9 others`."""
    shown = [*items] if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def minutes(seconds: float) -> str:
    return f"{seconds / 60:,.{2 if 0 < seconds < 6 else 1}f} minutes"
