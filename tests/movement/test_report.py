"""The region report in a real browser."""

import base64
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
import shapely
from PIL import Image
from pyarrow import csv

from playfield.charts import colour
from playfield_flows import regions
from playfield_plugins.movement.level.report.ground import Ground
from playfield_plugins.movement.level.report.labels import Labels
from playfield_plugins.movement.level.report.outlines import areas
from playfield_plugins.movement.level.report.slabs import slabs
from support.browser import LAPTOP, PHONE, assert_all_drawn
from support.demos import SyntheticDemo
from support.levels import STEP, touring
from support.studies import run_study


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_every_figure_draws_offline_in_the_same_colours(browser, bot_run, size):
    with browser.open(bot_run[0].report, size) as page:
        assert_all_drawn(page)
        assert page.locator(".lead").inner_text().startswith("The play was cut into 5 regions")
        for name in ("regions-3d", "regions-top"):
            traces = page.locator(f"[data-name={name}] > div").evaluate("plot => plot.data")
            floor = [trace for trace in traces if " · " in trace.get("text", "")]
            assert all(trace["type"] == "mesh3d" or trace["fill"] == "toself" for trace in floor)
            fills = {int(trace["text"][0]): trace.get("color") or trace["line"]["color"] for trace in floor}
            assert fills == {region: colour(region) for region in range(1, 6)}


def test_the_3d_view_turns(browser, bot_run):
    with browser.open(bot_run[0].report) as page:
        plot = page.locator("[data-name=regions-3d] > div")
        plot.scroll_into_view_if_needed()
        before, box = plot.evaluate("plot => plot.layout.scene.camera.eye.x"), plot.bounding_box()
        page.mouse.move(box["x"] + 100, box["y"] + 300)
        page.mouse.down()
        page.mouse.move(box["x"] + 300, box["y"] + 300, steps=4)
        page.mouse.up()
        assert plot.evaluate("plot => plot.layout.scene.camera.eye.x") != pytest.approx(before)


def test_names_stay_text_and_each_map_has_its_page(browser, tmp_path, registry):
    name = "</script><b id=x>&amp;"
    demo = SyntheticDemo([name], map=name)
    for next_map in ("second", "empty"):
        for angle in np.linspace(0, 20, 200):
            demo.snapshot((300 * np.cos(angle), 300 * np.sin(angle), 0))
        demo.gamestate([name], next_map)
    report = regions(demo.save(tmp_path / "a.dm_68"), waypoints=20, k=3, registry=registry).report
    assert str(tmp_path) not in report.read_text(encoding="utf-8")
    with browser.open(report) as page:
        assert page.locator("#x").count() == 0
        assert page.locator("h1:visible").inner_text() == f"Regions of {name}"
        assert f"play by {name}" in page.locator(".findings:visible").inner_text()
        page.get_by_role("link", name="second").click()
        page.wait_for_selector("body[data-drawn=part-2]")
        assert_all_drawn(page)


def courtyard():
    """Twenty cells of side 2 across, around a hole of six; the western half is 1 and the eastern 2."""
    i, j = np.indices((20, 20)).reshape(2, -1)
    kept = (abs(i - 9.5) > 3) | (abs(j - 9.5) > 3)
    cells = pa.table({"x": 2.0 * i + 1, "y": 2.0 * j + 1, "z": 0.0 * i}).filter(kept)
    return Ground(2, 0, cells), 1 + (i[kept] >= 10)


def test_outlines_keep_area_and_holes():
    ground, halves = courtyard()

    def signed_areas(points):
        rings = [ring[~np.isnan(ring[:, 0])] for ring in np.split(points, np.flatnonzero(np.isnan(points[:, 0])))]
        return [shapely.Polygon(ring).area * (1 if shapely.LinearRing(ring).is_ccw else -1) for ring in rings]

    assert signed_areas(areas(ground, halves * 0)[0]) == [1600, -144]
    assert [signed_areas(rings) for rings in areas(ground, halves).values()] == [[728], [728]]


def test_slabs_cover_the_floor_with_few_triangles():
    meshes = slabs(*courtyard())
    assert list(meshes) == [1, 2]
    for corners, triangles in meshes.values():
        assert shapely.area(shapely.polygons(corners[triangles][..., :2])).sum() == 728
        assert len(triangles) < 30


def test_labels_of_one_spot_lie_apart():
    labels = Labels(1, np.full(2, -200), np.full(2, 200))
    for region in range(1, 6):
        labels.region(region, np.zeros(2), 11)
    for one, other in combinations(labels.annotations, 2):
        assert max(abs(one["x"] - other["x"]), abs(one["y"] - other["y"])) > 18


@pytest.fixture(scope="module")
def pictured(tmp_path_factory):
    """A synthetic tour of a few rooms, on a picture that is wider than the play, by two methods."""
    folder, (x, y, z) = tmp_path_factory.mktemp("pictured"), touring(0, 10, rooms=4).T
    csv.write_csv(pa.table({"time": STEP * np.arange(len(x)), "x": x, "y": y, "z": z}), folder / "log.csv")
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (32, 32), np.uint8)).save(folder / "plan.png")
    bounds = [x.min() - 5, x.max() + 5, y.min() - 5, y.max() + 5]
    options = {"level": folder / "plan.png", "bounds": ",".join(map(str, bounds)), "settings": {"splits": 0}}
    options |= {"method": "kmeans,spectral", "k": 3, "waypoints": 40}
    registry, run = run_study("regions", [folder / "log.csv"], folder / "registry.db", report=True, **options)
    return registry, run, bounds


def test_the_picture_lies_under_flat_figures_and_heat_is_in_seconds(pictured):
    registry, run, (left, right, _, top) = pictured
    figures = registry.figures(run)
    for name in ("regions-top", "presence", "routes", "method-spectral"):
        (image,) = figures[name].layout.images
        assert (image.x, image.y, image.sizex) == pytest.approx((left, top, right - left))
        assert base64.b64decode(image.source.partition(",")[2])[8:12] == b"WEBP"
    (heat,) = (trace for trace in figures["presence"].data if trace.type == "heatmap")
    seconds = registry.table(run, "heat")["seconds"].to_numpy()
    assert np.nansum(np.array(heat.z, float)) == pytest.approx(seconds.sum(), rel=0.01)


def test_the_main_view_switches_method(browser, pictured):
    registry, run, _ = pictured
    with browser.open(registry.run(run).report) as page:
        for name in ("regions-3d", "regions-top"):
            plot = page.locator(f"[data-name={name}] .js-plotly-plot")
            switches = page.locator(f".switches:has(+ [data-name={name}])")
            shown = "plot => plot.data.filter(trace => trace.visible !== false).map(trace => trace.text).join()"
            first = plot.evaluate(shown)
            assert "→" in first
            switches.get_by_text("spectral").dispatch_event("click")
            assert "region 3" in plot.evaluate(shown)
            assert "→" not in plot.evaluate(shown)
            switches.get_by_text("kmeans").dispatch_event("click")
            assert plot.evaluate(shown) == first
