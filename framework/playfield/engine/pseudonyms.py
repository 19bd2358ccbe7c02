"""Stand-ins for the names of players, teams, guilds and files. They replace names as recordings are read."""

import hmac
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from playfield.inputs.saving import replacing
from playfield.model.schemas import CENSUS, EVENTS, PERSONAL, TRACKS

# These name nobody, and analyses need to know them for what they are. A longer number may be an account.
_DEFAULT_NAME = re.compile(r"((unnamed ?)?player ?\d{0,3}|client \d+|unknown|\d{1,3})( \(\d+\))?", re.IGNORECASE)
_NOBODY = re.compile(
    r"(team[ _]?)?(red|blue|green|gold|yellow|c?t|(counter-)?terrorists?|allies|axis|attack(ers?)?|defen[cs]e"
    r"|defenders?|home|away|free|spectators?|true|false|yes|no|[a-z]|v?-?\d{1,5}([.,]\d{1,6}){0,3})",
    re.IGNORECASE,
)

KINDS = PERSONAL | {"team": "Team"}
KEPT = "Value"  # the kind of what a source carries along, which may be anything
_CANONICAL = {"tracks": TRACKS, "events": EVENTS, "census": CENSUS}
_OF_THE_GAME = {"place", *(name for schema in _CANONICAL.values() for name in schema.names)}


@dataclass(frozen=True)
class Pseudonyms:
    """Keyed by a secret, since a plain hash could be undone by trying known names."""

    secret: bytes

    @classmethod
    def kept_in(cls, folder: Path) -> "Pseudonyms":
        """Call it while holding the registry's write lock."""
        if not (path := folder / "secret").exists():
            with replacing(path) as stream:
                stream.write(secrets.token_bytes(32))
        return cls(path.read_bytes())

    def of(self, kind: str, name: str) -> str:
        if kind == "Player" and _DEFAULT_NAME.fullmatch(name):
            return name
        if kind in ("Team", KEPT) and _NOBODY.fullmatch(name):
            return name
        digest = hmac.digest(self.secret, name.encode(errors="replace"), "sha256").hex()
        return (
            f"{kind} {digest[: 8 if kind in ('Player', 'Recording', 'Team', KEPT) else 14]}"  # guilds come in millions
        )


def naming_columns(table: str, schema: pa.Schema) -> dict[str, str]:
    """The columns that may name somebody, each with the kind of its stand-ins."""
    texts = (pa.string(), pa.large_string())
    kept = [c.name for c in schema if c.name not in _OF_THE_GAME and getattr(c.type, "value_type", c.type) in texts]
    known = {name: kind for name, kind in (KINDS | {"recording": "Recording"}).items() if name in schema.names}
    return dict.fromkeys(kept if table in _CANONICAL else (), KEPT) | known
