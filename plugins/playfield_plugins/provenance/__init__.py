"""The report's last section: how the result was made."""

from playfield import Section, View, hookimpl

_MOST_FILES = 200


class Provenance(Section):
    """The files, steps, parameters and versions behind the result."""

    name = "provenance"
    order = 95

    def render(self, view: View) -> str:
        steps = [step for step in view.steps if step.kind not in ("read", "state")]
        sources = {step.key: step.plugin for step in view.steps}
        shown = view.inputs[: max(_MOST_FILES // view.parts, 20)]
        return view.render(__name__, "provenance.html", steps=steps, sources=sources, inputs=shown)


@hookimpl
def playfield_sections() -> list[type[Section]]:
    return [Provenance]
