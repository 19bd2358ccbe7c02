"""Stand-ins for the names of players, guilds and files. They replace names as recordings are read."""

import hmac
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from playfield.model.schemas import PERSONAL
from playfield.registry.saving import replacing

# These name nobody, and analyses need to know them for what they are. A longer number may be an account.
_DEFAULT_NAME = re.compile(r"((unnamed ?)?player ?\d{0,3}|client \d+|unknown|\d{1,3})( \(\d+\))?", re.IGNORECASE)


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
        digest = hmac.digest(self.secret, name.encode(errors="replace"), "sha256").hex()
        return f"{kind} {digest[: 8 if kind in ('Player', 'Recording') else 14]}"  # guilds come in millions

    def applied(self, rows: pa.Table, label: str) -> pa.Table:
        """`label` is the file's own stand-in, which stays."""
        for column, kind in (PERSONAL | {"recording": "Recording"}).items():
            if column in rows.column_names:
                coded = pc.dictionary_encode(rows[column].cast(pa.string()).combine_chunks())
                names = [name if name == label else self.of(kind, name) for name in coded.dictionary.to_pylist()]
                hidden = pa.array(names, pa.string()).take(coded.indices)
                rows = rows.set_column(rows.column_names.index(column), column, hidden)
        return rows
