"""Report sections that are a module of figures beside a template of the same name."""

from importlib import import_module
from typing import ClassVar

from playfield import Section, View
from playfield_plugins.common.colours import colour
from playfield_plugins.common.words import counted


class TemplateSection(Section):
    module: ClassVar[str]
    """In the subclass's package. Its `context(view)` gives what the template shows, besides the first needed table."""

    def render(self, view: View) -> str:
        package, subject = type(self).__module__, self.needs[0]
        context = import_module(f"{package}.{self.module}").context(view) | {subject: view.table(subject).to_pylist()}
        return view.render(package, f"{self.module}.html", colour=colour, counted=counted, **context)
