"""A census in any table."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import CENSUS, Batch, Recording
from playfield.tables import Chunk, Table, TableParams, Vocabulary, normal
from playfield_plugins.formats.census import checks
from playfield_plugins.formats.census.credits import WOWAH_PAPER
from playfield_plugins.formats.census.realms import Realms
from playfield_plugins.formats.census.rows import HIGHEST_STORED_LEVEL, timestamps
from playfield_plugins.formats.identifiers import identifiers, without_point_zero

_VOCABULARY = Vocabulary(
    {
        "level": "level lvl charlevel characterlevel playerlevel stufe niveau",
        "guild": "guild guildname guildid gilde guilde clan clanname clanid",
        "character": "character char charactername characterid charname charid avatar avatarid name player playerid "
        "playername id charakter",
        "time": "timestamp datetime date lastseen seen observed observedat day datum time zeit",
        "clock": "time zeit uhrzeit",
        "region": "region",
        "realm": "realm realmname server servername",
        "faction": "faction side fraktion",
        "class": "class charclass characterclass klasse classe",
        "race": "race rasse volk",
        "observed_as": "observedas",
    },
    lambda found: [name for name in ("level", "guild") if name not in found],
)
_WOWAH_HEADER = ["char", "level", "race", "charclass", "zone", "guild", "timestamp"]
_IDENTIFIERS = ("region", "realm", "guild", "character")
_NO_GUILD = ("-1", "-1.0")
# A guild could bear one of these names, so taking them for none is reported.
_PLACEHOLDERS = r"no guild,<no guild>,(no guild),none,(none),<none>,null,na,n/a,#n/a,#ref!,#value!,#name?,nan,\n,-"


def open_census(recording: Recording, params: TableParams) -> Table:
    table = Table(recording, _VOCABULARY, params)
    table.numeric = ("level",)
    return table


def read_census(table: Table, no_guild: Sequence[str] | None) -> Iterator[Batch]:
    placeholders: Counter[str] = Counter()
    realms, rows, notes = Realms(), 0, []
    has_dates = True
    checks.refuse_rival_columns(table)
    for number, chunk in enumerate(table.chunks()):
        _settle_wowah_dates(table, chunk)
        level, seconds, usable = table.numbers(chunk.cells["level"]), np.full(len(chunk.lines), np.nan), {}
        usable["of totals"] = ~checks.totals(table, chunk, level)
        usable["without a whole level of 1 or more"] = (
            (level >= 1) & (level <= HIGHEST_STORED_LEVEL) & (level == np.floor(level))
        )
        if "time" in chunk.cells and has_dates:
            seconds = _seconds(table, chunk)
        if not number and "time" in chunk.cells and (example := _if_no_dates(table, chunk, seconds)):
            notes.append(f"{table.heading('time')!r} holds no dates, such as {example!r}, so the rows have no time.")
            has_dates = False
        if "time" in chunk.cells and has_dates:
            cause = f"whose {table.heading('time')!r} is no date (--column time= ignores that column)"
            usable[cause] = np.isfinite(seconds)
            if not usable[cause].all():  # an empty time is merely unknown
                usable[cause] |= np.asarray(pc.is_null(table.text(chunk.cells["time"])))
        kept = table.keep(chunk, usable)
        columns = {name: _text(table, chunk, name) for name in CENSUS.names if name not in ("time", "level")}
        columns["guild"] = _guilds(columns["guild"], no_guild, placeholders)
        columns["realm"] = realms.unified(columns["realm"])
        if not number and "region" not in table.params.columns and checks.regions_are_zones(columns):
            notes.append(
                f"most guilds are in several values of {table.heading('region')!r}, so it is taken for a zone and "
                "ignored. If it is the region, use --column region=region."
            )
            del table.columns["region"]
            columns["region"] = pa.nulls(len(kept), pa.string())
        columns |= {"time": timestamps(seconds), "level": np.where(kept, level, 0).astype(np.int32)}
        census = pa.table(columns, schema=CENSUS)
        rows += int(kept.sum())
        yield Batch({"census": census if kept.all() else census.filter(kept)})
    if not rows and table.rejects.counts:
        raise table.recording.error(f"has no usable row: {' '.join(table.rejects.warnings())}")
    notes += [
        f"took {name!r} for no guild in {count:,} rows. If it is a guild, use --set no_guild=-1."
        for name, count in placeholders.items()
    ]
    if not rows:
        notes.append("holds no observations.")
    yield Batch(
        {"census": CENSUS.empty_table()},
        table.warnings() + realms.warnings() + notes,
        cites=[WOWAH_PAPER] * _is_wowah(table),
        ledger=table.rejects.ledger(),
    )


def _text(table: Table, chunk: Chunk, name: str) -> pa.Array:
    if name not in table.columns:
        return pa.nulls(len(chunk.lines), pa.string())
    return identifiers(table, chunk.cells[name]) if name in _IDENTIFIERS else table.text(chunk.cells[name])


def _is_wowah(table: Table) -> bool:
    return [normal(name) for name in table.header] == _WOWAH_HEADER


def _settle_wowah_dates(table: Table, chunk: Chunk) -> None:
    """WoWAH writes MM/DD/YY. A copy that a spreadsheet has rewritten must speak for itself."""
    if _is_wowah(table) and not table.params.date_order:
        as_published = pc.match_substring_regex(table.text(chunk.cells["time"])[:99], r"^(0\d|1[012])/\d\d/\d\d ")
        if pc.all(as_published).as_py():
            table.params = table.params.model_copy(update={"date_order": "month-first"})


def _seconds(table: Table, chunk: Chunk) -> np.typing.NDArray[np.float64]:
    seconds = table.moments(chunk.cells["time"], "time")
    if "clock" in chunk.cells:  # the date and the time of day are in columns of their own
        on_day_0 = pc.binary_join_element_wise("1970-01-01", table.text(chunk.cells["clock"]), " ")
        of_day = table.moments(on_day_0, "clock")
        return np.where(np.isnan(of_day) | (seconds % 86_400 > 0), seconds, seconds + of_day)
    return seconds


def _if_no_dates(table: Table, chunk: Chunk, seconds: np.typing.NDArray[np.float64]) -> str | None:
    """One of the cells of `time`, if none of them is a date and the user did not say that they are."""
    if np.isfinite(seconds).any() or "time" in table.params.columns:
        return None
    return next(iter(table.text(chunk.cells["time"]).drop_null()[:1].to_pylist()), None)


def _guilds(cells: pa.Array, no_guild: Sequence[str] | None, placeholders: Counter[str]) -> pa.Array:
    if no_guild is not None:
        given = pa.array(no_guild, pa.string())
        none = pc.is_in(cells, pa.concat_arrays([given, without_point_zero(given)]))
    else:
        none = pc.is_in(pc.ascii_lower(cells), pa.array([*_NO_GUILD, *_PLACEHOLDERS.split(",")]))
        found = pc.value_counts(cells.filter(none)).to_pylist()
        placeholders.update({row["values"]: row["counts"] for row in found if row["values"] not in _NO_GUILD})
    return pc.if_else(none, None, cells) if pc.any(none).as_py() else cells
