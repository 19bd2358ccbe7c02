"""A level's picture, made fit to lie under a figure."""

import base64
import io
from functools import lru_cache

from playfield import View
from playfield.charts import Spec
from playfield_plugins.movement.level.report.ground import Ground

_MOST_PIXELS = 1024


def pictures_of(view: View) -> list[Spec]:
    """None of a level that does not fit the tracks."""
    if "pictures" not in view.tables or view.table("floor_summary")["fits"][0].as_py() is False:
        return []
    return list(view.table("pictures").to_pylist())


def underlay(pictures: list[Spec], ground: Ground, width: int, y_runs_down: bool) -> list[Spec]:
    """Plotly's `images`: the picture that shows most of this floor, if there is one, for a figure of this width."""
    if not pictures:
        return []
    picture = max(pictures, key=lambda row: ground.within(row["from_z"], row["to_z"]).sum())
    pixels = min(round(1.5 * width), _MOST_PIXELS)
    upper_edge = picture["bottom" if y_runs_down else "top"]
    place = {"x": picture["left"], "y": upper_edge, "xref": "x", "yref": "y", "sizing": "stretch"}
    size = {"sizex": picture["right"] - picture["left"], "sizey": picture["top"] - picture["bottom"]}
    source = _muted(tuple(picture.items()), pixels, y_runs_down)
    return [place | size | {"source": source, "layer": "below", "opacity": 0.6}]


@lru_cache(maxsize=8)
def _muted(row: tuple[tuple[str, object], ...], pixels: int, flipped: bool) -> str:
    """Grey, so that colour means only data; without its background; and no larger than the figure needs."""
    from PIL import Image, ImageOps

    from playfield_plugins.movement.level.pictures import Sheet

    picture: Spec = dict(row)
    image = Image.open(io.BytesIO(base64.b64decode(picture["image"].partition(",")[2]))).convert("LA")
    image.thumbnail((pixels, pixels))
    is_opaque = image.getchannel("A").histogram()[255] == image.width * image.height
    if is_opaque and (is_floor := Sheet.of(picture).is_floor) is not None:
        image.putalpha(Image.fromarray(is_floor.T[::-1]).convert("L").resize(image.size))
    grey, alpha = image.split()
    image = Image.merge("LA", [ImageOps.autocontrast(grey, 1, mask=alpha).point(lambda v: 70 + v * 0.68), alpha])
    image = ImageOps.flip(image) if flipped else image
    saved = io.BytesIO()
    image.convert("RGBA").save(saved, "WEBP", quality=60, alpha_quality=50)
    return f"data:image/webp;base64,{base64.b64encode(saved.getvalue()).decode()}"
