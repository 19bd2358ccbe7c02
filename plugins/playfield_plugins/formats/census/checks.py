"""Whether a census table's columns and rows mean what their names say."""

import re
import shlex

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from playfield.tables import Chunk, Table, normal
from playfield.words import listed

_GAME_REGIONS = re.compile(r"(?i)[a-z]{2,4}|(europe|(north |south |latin )?america|asia|china|korea|oceani|taiwan).*")
_TOTAL = re.compile(r"(?i)(.+ )?((sub)?totals?|sum|summe|gesamt|gesamtergebnis|average|mean|mittelwert)\W*")
_HIGHEST_LIKELY_LEVEL, _ROWS_OF_TOTALS = 255, 3


def refuse_rival_columns(table: Table) -> None:
    """Such as `Level (start)` and `Level (end)`."""
    for ours in (ours for ours in ("level", "guild") if ours in table.columns and ours not in table.params.columns):
        rivals = {name.strip(): 0 for name in table.header if normal(name) == normal(table.heading(ours))}
        if len(rivals) > 1:
            options = " or ".join(f"--column {ours}={shlex.quote(name)}" for name in rivals)
            raise table.recording.error(f"{listed(list(map(repr, rivals)))} could each be the {ours}. Use {options}")


def regions_are_zones(columns: dict[str, pa.Array]) -> bool:
    """A guild belongs to one region, such as the EU. If most are in several, the column says where members stand."""
    if all(map(_GAME_REGIONS.fullmatch, pc.unique(columns["region"]).drop_null().to_pylist())):
        return False
    rows = pa.table({name: columns[name] for name in ("realm", "guild", "region")}).filter(columns["guild"].is_valid())
    guilds = rows.group_by(["realm", "guild"]).aggregate([("region", "count"), ("region", "count_distinct")])
    regions = guilds["region_count_distinct"].to_numpy()[guilds["region_count"].to_numpy() > 1]
    return bool(2 * np.sum(regions > 1) > len(regions))


def totals(table: Table, chunk: Chunk, level: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Rows at the end or of a huge level, whose only text is a word such as `Total`, or that have no text at all."""
    is_huge, found = level > _HIGHEST_LIKELY_LEVEL, np.zeros(len(level), bool)
    rows = np.union1d(np.flatnonzero(is_huge), np.arange(len(level))[-_ROWS_OF_TOTALS:])
    texts = {name: table.text(cells.take(rows)).to_pylist() for name, cells in chunk.cells.items() if name != "level"}
    for row, *cells in zip(rows, *texts.values(), strict=True):
        words = [(name, cell) for name, cell in zip(texts, cells, strict=True) if cell and not _is_sum(cell)]
        if len(words) == 1 and _TOTAL.fullmatch(words[0][1]):
            found[row] = (
                is_huge[row] or pc.sum(pc.equal(table.text(chunk.cells[words[0][0]]), words[0][1])).as_py() == 1
            )
        else:
            found[row] = is_huge[row] and not any(cells) and len(cells) > 1
    return found


def _is_sum(cell: str) -> bool:
    return cell.replace(".", "", 1).isdecimal()
