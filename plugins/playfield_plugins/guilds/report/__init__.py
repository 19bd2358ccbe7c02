"""The report's sections on guilds. Each names its template, and the function that draws its figures."""

from importlib import import_module
from typing import ClassVar

from playfield import Section, View
from playfield_plugins.common.colours import colour


class _GuildSection(Section):
    figures: ClassVar[str]
    """The module whose `context(view)` gives what the template of the same name shows."""

    def render(self, view: View) -> str:
        context = import_module(f"{__name__}.{self.figures}").context(view)
        return view.render(
            __name__, f"{self.figures}.html", kinds=view.table("kinds").to_pylist(), colour=colour, **context
        )


class ArchetypeCards(_GuildSection):
    """Each archetype's histogram, description and example guilds; the centroids of k-means; error against k."""

    name, figures, order = "archetype-cards", "archetypes", 10
    needs = ("kinds", "archetypes", "examples")


class OverTime(_GuildSection):
    """Shares and the plane of archetypes for each window and group, and the growth in guilds."""

    name, figures, order = "guilds-over-time", "time", 20
    needs = ("kinds", "coefficients")


class Groups(_GuildSection):
    """Whether groups differ, and each group's own archetypes."""

    name, figures, order = "guild-groups", "groups", 30
    needs = ("kinds", "transfer", "group_archetypes")


class Lives(_GuildSection):
    """Changes of archetype, survival, and single guilds' histories."""

    name, figures, order = "guild-lives", "lives", 40
    needs = ("kinds", "featured_guilds")


SECTIONS: list[type[Section]] = [ArchetypeCards, OverTime, Groups, Lives]
