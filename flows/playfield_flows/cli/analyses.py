"""The commands that run flows."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from playfield_flows.cli import terminal
from playfield_flows.cli.options import (
    AsJson,
    Columns,
    Files,
    FromRun,
    RegistryPath,
    Seed,
    Settings,
    Strict,
    parsed_settings,
)

_EXAMPLES = Path(__file__).parent.parent / "examples"


def regions(
    files: Files,
    k: Annotated[int, Option("--k", "-k", help="How many regions.")] = 5,
    waypoints: Annotated[int, Option(help="How many waypoints.")] = 250,
    method: Annotated[str, Option(help="The factorizer.")] = "desicom",
    similarity: Annotated[str, Option(help="flow, temporal or spatial.")] = "flow",
    map: Annotated[str | None, Option(help="Only this map; else each map gets its own result.")] = None,
    player: Annotated[list[str] | None, Option(help="Only this player; may be repeated.")] = None,
    everyone: Annotated[bool, Option("--everyone", help="All players in sight, not just the followed.")] = False,
    seed: Seed = 0,
    columns: Columns = None,
    settings: Settings = None,
    strict: Strict = False,
    registry: RegistryPath = None,
    as_json: AsJson = False,
) -> None:
    """Find the regions that players treat a level as having, and the traffic between them."""
    _run_and_show("regions", dict(locals()))


def guilds(
    files: Files,
    k: Annotated[int, Option("--k", "-k", help="How many archetypes.")] = 8,
    method: Annotated[str, Option(help="chnmf, aa, nmf, cnmf or kmeans.")] = "chnmf",
    preset: Annotated[str, Option(help="readable, or paper: raw counts per level of every guild.")] = "readable",
    windows: Annotated[
        str | None, Option(help="Spans from the first observation, such as 90d,180d,1y; or month, quarter, ...")
    ] = None,
    compare: Annotated[str | None, Option(help="region, realm, faction or none; else the first that varies.")] = None,
    guild: Annotated[list[str] | None, Option(help="Show this guild's history; may be repeated.")] = None,
    from_run: FromRun = None,
    seed: Seed = 0,
    columns: Columns = None,
    settings: Settings = None,
    strict: Strict = False,
    registry: RegistryPath = None,
    as_json: AsJson = False,
) -> None:
    """Find which kinds of guild a census holds, and how they change."""
    _run_and_show("guilds", dict(locals()))


def example(registry: RegistryPath = None, as_json: AsJson = False) -> None:
    """Run the flows on bundled and synthetic data, and say where the reports are."""
    from playfield.catalog import installed
    from playfield.registry.database import Database, registry_path
    from playfield_flows.cli.launch import show_summary
    from playfield_flows.cli.writing import write_table

    census = Database(registry_path(registry), create=True).folder / "examples" / "synthetic-census.parquet"
    simulator = installed().create("simulator", "census", observations=400_000, guilds=2000, difference=0.15)
    write_table((batch.tables["census"] for batch in simulator.generate() if "census" in batch.tables), census)
    examples: dict[str, tuple[str, dict[str, Any]]] = {
        "Two matches between bots on OpenArena's wrackdm17, a remake of Quake III's q3dm17.": (
            "regions",
            {"files": sorted(_EXAMPLES.glob("*.dm_71")), "everyone": True},
        ),
        "A synthetic census of four years, with a planted difference between two regions.": (
            "guilds",
            {"files": [census]},
        ),
    }
    results = []
    for title, (flow, arguments) in examples.items():
        results.append(_run(flow, arguments | {"registry": registry}))
        if not as_json:
            print(f"{title}\n")
            show_summary(results[-1])
            print()
    if as_json:
        terminal.show_json(results)


def _run_and_show(flow: str, options: dict[str, Any]) -> None:
    from playfield_flows.cli.launch import show_summary

    as_json, columns = options.pop("as_json"), options.pop("columns")
    result = _run(flow, options | {"settings": parsed_settings(options["settings"], columns)})
    if as_json:
        terminal.show_json(result)
    else:
        show_summary(result)


def _run(flow: str, arguments: dict[str, Any]) -> dict[str, Any]:
    from playfield_flows.cli.launch import launch, summary
    from playfield_flows.plans import PLANNERS

    return summary(launch(flow, PLANNERS[flow], arguments), arguments["registry"])
