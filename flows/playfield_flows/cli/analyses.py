"""The commands that run flows."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from playfield_flows.cli import terminal
from playfield_flows.cli.options import AsJson, Files, RegistryPath, Seed, Settings, Strict, parsed_settings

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
    settings: Settings = None,
    strict: Strict = False,
    registry: RegistryPath = None,
    as_json: AsJson = False,
) -> None:
    """Find the regions that players treat a level as having, and the traffic between them."""
    _run_and_show("regions", dict(locals()))


def example(registry: RegistryPath = None, as_json: AsJson = False) -> None:
    """Run the flows on bundled data, and say where the reports are."""
    demos = sorted(_EXAMPLES.glob("*.dm_71"))
    results = [_run("regions", {"files": demos, "everyone": True, "registry": registry})]
    if as_json:
        terminal.show_json(results)
        return
    from playfield_flows.cli.launch import show_summary

    terminal.show("Two matches between bots on OpenArena's wrackdm17, a remake of Quake III's q3dm17.")
    terminal.show()
    show_summary(results[0])


def _run_and_show(flow: str, options: dict[str, Any]) -> None:
    from playfield_flows.cli.launch import show_summary

    as_json = options.pop("as_json")
    result = _run(flow, options | {"settings": parsed_settings(options["settings"])})
    if as_json:
        terminal.show_json(result)
    else:
        show_summary(result)


def _run(flow: str, arguments: dict[str, Any]) -> dict[str, Any]:
    from playfield_flows.cli.launch import launch, summary
    from playfield_flows.plans import PLANNERS

    return summary(launch(flow, PLANNERS[flow], arguments), arguments["registry"])
