"""The report's map and tables of places and dead zones."""

from typing import Any

from playfield import Section, View

_MOVES_SHOWN, _PLACES_SHOWN = 10, 20


class PlacesAndDeadZones(Section):
    """Time, deaths and traffic by named place, and the floor that was hardly used."""

    name, order = "places", 32
    needs = ("floor_summary",)

    def render(self, view: View) -> str:
        from playfield_plugins.movement.level.report.places import places_map

        def rows(name: str) -> list[dict[str, Any]]:
            return list(view.table(name).to_pylist()) if name in view.tables else []

        places, dead_zones = rows("places"), rows("dead_zones")
        if not places and not dead_zones:
            return ""
        return view.render(
            __name__,
            "places.html",
            places=places[:_PLACES_SHOWN],
            more=len(places[_PLACES_SHOWN:]),
            moves=rows("place_traffic")[:_MOVES_SHOWN],
            dead_zones=dead_zones,
            decimals=0 if rows("floor_summary")[0]["side"] >= 1 else 1,
            **places_map(view),
        )
