"""Stand-ins for whatever may name somebody, and which kind of stand-in each column gets."""

import hmac
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from playfield.engine import vocabulary
from playfield.inputs.saving import replacing
from playfield.model.schemas import PERSONAL

NAMES = PERSONAL | {"team": "Team", "squad": "Squad"}
"""The columns that hold names, each with the kind of its stand-ins."""
RECORDING = "Recording"
VALUE = "Value"
"""The kind for any other column of text, which may hold anything."""

OF_EVENTS = {"event": "Event", "item": "Item", "cause": "Cause"}
_OF_A_CENSUS = {"region": "Region", "faction": "Faction", "class": "Class", "race": "Race", "observed_as": "Sighting"}
_KINDS = NAMES | {"recording": RECORDING, "recording_id": RECORDING} | OF_EVENTS | _OF_A_CENSUS
_OF_THE_WORLD = ("map", "place", "realm")
KINDS = (*dict.fromkeys(_KINDS.values()), VALUE)

_DIGITS = 8
_MORE_DIGITS = {"Guild": 14, "Character": 14}  # they come in millions
_STAND_IN = re.compile(rf"({'|'.join(KINDS)}) [0-9a-f]{{{_DIGITS},}}( \(\d+\))?")


def kind_of(column: str) -> str | None:
    """The kind of a text column's stand-ins, or None if it keeps its text."""
    return None if column in _OF_THE_WORLD else _KINDS.get(column, VALUE)


def is_stand_in(text: str) -> bool:
    return bool(_STAND_IN.fullmatch(text))


def _is_recordings_stand_in(text: str) -> bool:
    """Sources see a file under its stand-in, and name rows after it: also rows of another file, such as its events."""
    return text.startswith(f"{RECORDING} ") and is_stand_in(text)


_NAMES_NOBODY: dict[str, Callable[[str], bool]] = {
    "Player": vocabulary.is_default_name,
    **dict.fromkeys(("Team", "Squad", VALUE), vocabulary.is_neutral_label),
    "Event": vocabulary.is_of_an_event,
    **dict.fromkeys(("Item", "Cause"), vocabulary.is_of_a_game),
    **dict.fromkeys(_OF_A_CENSUS.values(), vocabulary.is_of_a_census),
}


@dataclass(frozen=True)
class Pseudonyms:
    """Keyed by a secret, since a plain hash could be undone by trying known names."""

    secret: bytes

    @classmethod
    def kept_in(cls, folder: Path) -> "Pseudonyms":
        """Call it while holding the registry's write lock."""
        path = folder / "secret"
        if not path.exists():
            with replacing(path) as stream:
                stream.write(secrets.token_bytes(32))
        return cls(path.read_bytes())

    def of(self, kind: str, text: str) -> str:
        """Its stand-in, or the text itself if it is known to name nobody."""
        if _is_recordings_stand_in(text) or (kind in _NAMES_NOBODY and _NAMES_NOBODY[kind](text)):
            return text
        return self.stand_in(kind, text)

    def stand_in(self, kind: str, text: str) -> str:
        digest = hmac.digest(self.secret, text.encode(errors="replace"), "sha256").hex()
        return f"{kind} {digest[: _MORE_DIGITS.get(kind, _DIGITS)]}"
