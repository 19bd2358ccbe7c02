"""The commands that run flows."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from playfield_flows.cli import terminal
from playfield_flows.cli.options import (
    Anonymise,
    AsJson,
    Columns,
    Dask,
    Files,
    FromRun,
    Plugins,
    RegistryPath,
    Seed,
    Settings,
    Strict,
    Tags,
    pairs,
    parsed_settings,
)

_EXAMPLES = Path(__file__).parent.parent / "examples"


K = Annotated[str, Option("--k", "-k", help="How many regions: a number, a range such as 3-8, or auto.")]
Waypoints = Annotated[int, Option(help="How many waypoints.")]
Method = Annotated[str, Option(help="desicom, dedicom, spectral or kmeans; several with commas, or all.")]
Similarity = Annotated[str, Option(help="flow, temporal or spatial.")]
Map = Annotated[str | None, Option(help="Only this map; else each map gets its own result.")]
Player = Annotated[list[str] | None, Option(help="Only this player; may be repeated.")]
Team = Annotated[list[str] | None, Option(help="Only this team; may be repeated.")]
Time = Annotated[str | None, Option(help="Only this part of each recording, such as 60-300 or 1:00-5:00.")]
Clock = Annotated[str | None, Option(help="Only this part of each match, by its clock, such as 2:00-5:00.")]


def regions(
    files: Files,
    k: K = "5",
    waypoints: Waypoints = 250,
    method: Method = "desicom",
    similarity: Similarity = "flow",
    map: Map = None,
    player: Player = None,
    everyone: Annotated[bool, Option("--everyone", help="All players in sight, not just the followed.")] = False,
    team: Team = None,
    time: Time = None,
    clock: Clock = None,
    names: Annotated[list[str] | None, Option("--name", metavar="NUMBER=NAME", help="Name a region.")] = None,
    compare: Annotated[str | None, Option(help="Compare by team, player or recording on the same regions.")] = None,
    against: Annotated[
        list[Path] | None, Option(help="A second set of recordings to compare; may be repeated.")
    ] = None,
    from_run: FromRun = None,
    seed: Seed = 0,
    columns: Columns = None,
    settings: Settings = None,
    strict: Strict = False,
    anonymise: Anonymise = False,
    plugins: Plugins = None,
    tags: Tags = None,
    dask: Dask = None,
    registry: RegistryPath = None,
    as_json: AsJson = False,
) -> None:
    """Find the regions that players treat a level as having, and the traffic between them."""
    _run_and_show("regions", dict(locals(), names=pairs("--name", names), k=int(k) if k.isdecimal() else k))


def styles(
    files: Files,
    reference: Annotated[list[Path] | None, Option(help="Take the waypoints from this recording alone.")] = None,
    k: K = "5",
    waypoints: Waypoints = 250,
    method: Method = "desicom",
    similarity: Similarity = "flow",
    map: Map = None,
    player: Player = None,
    team: Team = None,
    time: Time = None,
    clock: Clock = None,
    aliases: Annotated[
        list[str] | None, Option("--alias", metavar="NAME=SAME", help="Two names of one person.")
    ] = None,
    from_run: FromRun = None,
    seed: Seed = 0,
    columns: Columns = None,
    settings: Settings = None,
    strict: Strict = False,
    anonymise: Anonymise = False,
    plugins: Plugins = None,
    tags: Tags = None,
    dask: Dask = None,
    registry: RegistryPath = None,
    as_json: AsJson = False,
) -> None:
    """Compare how players move, on common waypoints and regions."""
    _run_and_show("styles", dict(locals(), aliases=pairs("--alias", aliases), k=int(k) if k.isdecimal() else k))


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
    anonymise: Anonymise = False,
    plugins: Plugins = None,
    tags: Tags = None,
    dask: Dask = None,
    registry: RegistryPath = None,
    as_json: AsJson = False,
) -> None:
    """Find which kinds of guild a census holds, and how they change."""
    _run_and_show("guilds", dict(locals()))


def run(
    recipe: Annotated[Path, Argument(metavar="PIPELINE.toml")],
    strict: Strict = False,
    anonymise: Anonymise = False,
    plugins: Plugins = None,
    tags: Tags = None,
    dask: Dask = None,
    registry: RegistryPath = None,
    as_json: AsJson = False,
) -> None:
    """Join any source, featurizer and factorizers by name, with sweeps."""
    options = dict(locals())
    from playfield_flows.recipes import load_recipe

    _run_and_show("pipeline", options | {"recipe": load_recipe(recipe)})


def example(registry: RegistryPath = None, as_json: AsJson = False) -> None:
    """Run the flows on bundled and synthetic data, and say where the reports are."""
    from playfield.catalog import installed
    from playfield.registry.database import Database, registry_path
    from playfield_flows.cli.launch import run_flow, show_summary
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
        results.append(run_flow(flow, arguments | {"registry": registry}))
        if not as_json:
            print(f"{title}\n")
            show_summary(results[-1])
            print()
    if as_json:
        terminal.show_json(results)


def _run_and_show(flow: str, options: dict[str, Any]) -> None:
    from playfield_flows.cli.launch import run_flow, show_summary

    as_json = options.pop("as_json")
    if "settings" in options:
        options["settings"] = parsed_settings(options["settings"], options.pop("columns"))
    result = run_flow(flow, options)
    if as_json:
        terminal.show_json(result)
    else:
        show_summary(result)
