"""Running a workflow in this process and without Prefect, which is several seconds quicker."""

from playfield import Registry
from playfield.engine.performing import Performance
from playfield.engine.run import Run
from playfield.plugin.workflow import RunOptions
from playfield_flows.recipes import plan_flow


def run_study(flow, files, registry, *, report=False, **options):
    """The registry and the run's id."""
    assignment = plan_flow(flow, {**RunOptions().model_dump(), "files": files, "registry": registry, **options})
    with Run.start(registry, flow, assignment.parameters) as run:
        performance = Performance(run, assignment)
        performance.perform() if report else performance.compute()
    return Registry(registry), run.id
