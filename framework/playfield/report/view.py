"""What a report section is given: one part of a stored run, and the means to draw it."""

import base64
import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa
from markupsafe import Markup

from playfield.registry.records import InputRecord, RunRecord, StepRecord, table_names
from playfield.registry.store import Store
from playfield.registry.tables import gather_table

_FIGURE = Markup(
    '<div class="figure" data-name="{}" style="height:{}px"><script type="application/json">{}</script></div>'
)


class View:
    """One part of a run, such as one map: its steps, and the steps that read its files."""

    def __init__(
        self,
        run: RunRecord,
        part: Mapping[str, Any],
        steps: Sequence[StepRecord],
        inputs: Sequence[InputRecord],
        store: Store,
        parts: int,
    ) -> None:
        self.run = run
        self.part = part
        self.steps = steps
        self.inputs = inputs
        self.parts = parts
        """How many parts share the page. Divide a figure's allowance of points by it."""
        self._store = store
        self._tables: dict[str, pa.Table] = {}

    @property
    def tables(self) -> list[str]:
        return table_names(self.steps)

    @property
    def metrics(self) -> dict[str, float]:
        return {name: value for step in self.steps for name, value in step.details.get("metrics", {}).items()}

    @property
    def values(self) -> dict[str, Any]:
        return {name: value for step in self.steps for name, value in step.details.get("values", {}).items()}

    def table(self, name: str) -> pa.Table:
        if name not in self._tables:
            self._tables[name] = gather_table(self._store, self.steps, name)
        return self._tables[name]

    def render(self, package: str, template: str, /, **context: Any) -> str:
        """Fill a Jinja template that lies in `package`. Text is escaped, and `view` is at hand."""
        return templates(package).get_template(template).render(view=self, **context)

    @staticmethod
    def figure(name: str, traces: Sequence[Mapping[str, Any]], layout: Mapping[str, Any], height: int) -> Markup:
        """A Plotly figure from plain dictionaries, which may hold NumPy arrays."""
        figure = json.dumps({"data": traces, "layout": layout}, default=_encoded, separators=(",", ":"))
        figure = json.dumps(json.loads(figure, parse_constant=lambda _: None), separators=(",", ":"))
        return _FIGURE.format(name, height, Markup(figure.replace("<", "\\u003c")))

    @staticmethod
    def plain(text: object) -> str:
        """A user's text for a figure, where Plotly would otherwise read tags in it."""
        return str(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("%{", "%&#123;")


@cache
def templates(package: str) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _encoded(value: Any) -> Any:
    """Long arrays go in Plotly's binary form, which is smaller than digits."""
    array = np.asarray(value)
    if array.dtype.kind not in "iuf" or array.ndim != 1 or len(array) < 64:
        return array.tolist()
    return {"dtype": "f4", "bdata": base64.b64encode(array.astype("<f4").tobytes()).decode()}
