"""`playfield browse`: the registry in Datasette, read-only and on loopback."""

from typing import Annotated, Any

from typer import Option

import playfield
from playfield_flows.cli import terminal
from playfield_flows.cli.options import RegistryPath

_LINK = "'/reports/' || substr(report, length('reports/') + 1) AS report"
_QUERIES = {
    "recent_runs": (
        "Recent runs and their reports",
        f"SELECT id, flow, status, started, {_LINK} FROM runs ORDER BY started DESC",
    ),
    "best_modularity": (
        "The runs with the best modularity on each map",
        f"SELECT map, run, value AS modularity, {_LINK} FROM metrics JOIN runs ON id = run "
        "WHERE name = 'modularity' ORDER BY map, value DESC",
    ),
    "runs_of_a_file": (
        "The runs that used a file",
        "SELECT run, name, sha256 FROM inputs WHERE name LIKE '%' || :name || '%'",
    ),
    "archetype_shares": (
        "Each archetype's share by group and window",
        "SELECT * FROM shares WHERE run LIKE :run || '%'",
    ),
}


def browse(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8001, registry: RegistryPath = None
) -> None:
    """Serve the registry read-only on 127.0.0.1, with saved queries and links to the reports."""
    import socket

    stored = playfield.Registry(registry)
    try:
        import uvicorn
        from datasette.app import Datasette
    except ImportError:
        raise playfield.PlayfieldError('This needs Datasette. In the clone, run: pip install ".[browse]"') from None
    _link_reports()
    has_shares = bool(stored.sql("SELECT 1 FROM sqlite_master WHERE name = 'shares'"))
    queries = {
        name: {"title": title, "sql": sql}
        for name, (title, sql) in _QUERIES.items()
        if has_shares or "FROM shares" not in sql
    }
    metadata = {"title": "Playfield registry", "databases": {stored.path.stem: {"queries": queries}}}
    site = Datasette([str(stored.path)], metadata=metadata, static_mounts=[("reports", str(stored.folder / "reports"))])
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise playfield.PlayfieldError(f"Port {port} cannot be used ({error.strerror}). Try --port 0.") from None
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    terminal.say("Ctrl-C stops the server.")
    uvicorn.Server(uvicorn.Config(site.app(), log_level="error")).run([listener])


def _link_reports() -> None:
    from datasette import hookimpl
    from datasette.plugins import pm
    from markupsafe import Markup

    def render_cell(value: Any, column: str) -> Markup | None:
        is_report = column == "report" and isinstance(value, str) and value.lstrip("/").startswith("reports/")
        return Markup('<a href="/{}">report</a>').format(value.lstrip("/")) if is_report else None

    pm.register(type("ReportLinks", (), {"render_cell": staticmethod(hookimpl(render_cell))}))
