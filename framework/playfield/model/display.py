"""How runs, fits and findings show themselves in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

_LEFT = ' style="text-align: left"'


def html_table(caption: str, rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> str:
    def line(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}{_LEFT}>{escape(_shown(cell))}</{tag}>" for cell in cells) + "</tr>"

    lines = [line(header, "th")] * bool(header) + [line(row, "td") for row in rows]
    return f"<p><strong>{escape(caption)}</strong></p><table>{''.join(lines)}</table>"


def html_facts(caption: str, facts: Mapping[str, object]) -> str:
    return html_table(caption, [(name, value) for name, value in facts.items() if _shown(value)])


def _shown(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={_shown(item)}" for name, item in value.items() if _shown(item))
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value[:12])) + f" and {len(value) - 12} more" * (len(value) > 12)
    return f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)
