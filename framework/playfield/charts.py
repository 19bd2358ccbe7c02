"""For report sections: the colours, axes and figures that all reports share."""

from playfield.report.charts import UPRIGHT, Spec, against_k, as_matrix, axis, chart, cluster_matrix, rows_by
from playfield.report.colours import INK, colour
from playfield.report.sections import TemplateSection

__all__ = [
    "INK",
    "UPRIGHT",
    "Spec",
    "TemplateSection",
    "against_k",
    "as_matrix",
    "axis",
    "chart",
    "cluster_matrix",
    "colour",
    "rows_by",
]
