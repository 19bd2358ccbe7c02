"""The report's sections on tactics."""

from playfield import Section
from playfield.charts import TemplateSection


class Moments(TemplateSection):
    """What is worth watching, with the match clock."""

    name, module, order = "moments", "moments", 16
    needs = ("moments",)


class Rotations(TemplateSection):
    """The sequences that are repeated, each along the way really taken, and the usual ways through the level."""

    name, module, order = "rotations", "rotations", 16
    needs = ("rotations", "rotation_paths", "floor_cells")


class SetUps(TemplateSection):
    """Each side's typical set-ups, with their rounds."""

    name, module, order = "set-ups", "setups", 17
    needs = ("phases", "floor_cells")


class ItemControl(TemplateSection):
    """Who took each major item, when, and how soon."""

    name, module, order = "item-control", "items", 17
    needs = ("item_control", "item_pickups")


class Fights(TemplateSection):
    """Where deaths happen, from where, by what, and who wins there."""

    name, module, order = "fights", "fights", 18
    needs = ("fight_regions", "fights", "floor_cells")


class Phases(TemplateSection):
    """Where the time goes in each phase of the match."""

    name, module, order = "phases", "phases", 19
    needs = ("phases",)


SECTIONS: list[type[Section]] = [Moments, Rotations, SetUps, ItemControl, Fights, Phases]
