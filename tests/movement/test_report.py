"""The region report in a real browser."""

import base64
import io
from itertools import combinations, permutations

import numpy as np
import pyarrow as pa
import pytest
import shapely
from PIL import Image
from pyarrow import csv

from playfield.charts import colour
from playfield_plugins.movement.ground.report.annotations import Annotations
from playfield_plugins.movement.ground.report.frames import COVER, Frame
from playfield_plugins.movement.ground.report.ground import Ground
from playfield_plugins.movement.ground.report.outlines import areas
from playfield_plugins.movement.ground.report.slabs import slabs
from playfield_plugins.movement.ground.report.storeys import storeys_of
from playfield_plugins.movement.regions.report.arrows import Arrow, kept_apart
from playfield_plugins.movement.regions.report.hubs import hubs_of
from support.browser import LAPTOP, PHONE, assert_all_drawn
from support.levels import STEP, touring
from support.studies import run_study


@pytest.fixture
def bot_report(bot_study):
    stored, run = bot_study
    return stored.run(run).report


def test_it_leads_with_the_level_and_draws_every_figure_in_the_same_colours(browser, bot_report):
    with browser.open(bot_report) as page:
        assert_all_drawn(page)
        assert page.locator(".lead").inner_text().startswith("The play was cut into")
        assert page.locator("[data-name=explorer]").bounding_box()["y"] < LAPTOP[1] - 200
        for first in (".lead", ".claim >> nth=0"):
            box = page.locator(first).bounding_box()
            assert box["y"] + box["height"] < LAPTOP[1], first
        assert not page.locator(".still").is_visible()
        count = page.locator(".explorer .legend .badge").count()
        for name in ("regions-3d", "regions-top"):
            traces = page.locator(f"[data-name={name}] > div").evaluate("plot => plot.data")
            floor = [trace for trace in traces if " · " in trace.get("text", "")]
            assert all(trace["type"] == "mesh3d" or trace["fill"] == "toself" for trace in floor)
            fills = {int(trace["text"][0]): trace.get("color") or trace["line"]["color"] for trace in floor}
            assert fills == {region: colour(region) for region in range(1, count + 1)}

        page.get_by_role("link", name="The level in 3-D").press("Enter")
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.dataset.name") == "regions-3d"
        plot = page.locator("[data-name=regions-3d] > div")
        before, box = plot.evaluate("plot => plot.layout.scene.camera.eye.x"), plot.bounding_box()
        page.mouse.move(box["x"] + 100, box["y"] + 300)
        page.mouse.down()
        page.mouse.move(box["x"] + 300, box["y"] + 300, steps=2)
        page.mouse.up()
        assert plot.evaluate("plot => plot.layout.scene.camera.eye.x") != pytest.approx(before)


def test_the_first_picture_needs_no_script(browser, bot_report):
    with browser.launched(webgl=False) as chromium:
        page = chromium.new_page(java_script_enabled=False)
        page.goto(bot_report.as_uri())
        picture = np.asarray(Image.open(io.BytesIO(page.locator(".still").screenshot())).convert("RGB"), int)
    assert 0.1 < np.mean(np.ptp(picture, axis=2) > 40) < 0.9


@pytest.fixture(scope="module")
def named_level(samples, tmp_path_factory):
    """A real match on a real level of two storeys, with many named places."""
    registry = tmp_path_factory.mktemp("named") / "registry.db"
    options = {"level": samples / "levels/oa_spirit3.pk3", "method": "spectral", "k": 6, "settings": {"splits": 0}}
    return run_study("regions", samples / "places/oa_spirit3.dm_71", registry, report=True, **options)


OVERLAPPING_LABELS = """figures => figures.flatMap(figure => {
    const labels = [...figure.querySelectorAll(".annotation-text")].filter(label => label.textContent);
    const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    return labels.flatMap((one, index) => labels.slice(0, index)
        .filter(other => meet(one.getBoundingClientRect(), other.getBoundingClientRect()))
        .map(other => [figure.dataset.name, one.textContent, other.textContent]));
})"""


def test_labels_lie_apart_on_any_screen_and_more_appear_with_more_room(browser, named_level):
    registry, run = named_level
    with browser.open(registry.run(run).report, PHONE, webgl=False) as page:
        plans, names = (
            page.locator(".plan .figure, [data-name=explorer]"),
            page.locator("[data-name=regions-top] .annotation"),
        )
        assert plans.locator(".js-plotly-plot").count() == plans.count() > 3
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert plans.evaluate_all(OVERLAPPING_LABELS) == []
        on_a_phone = names.count()
        page.evaluate("document.body.dataset.drawn = ''")
        page.set_viewport_size({"width": LAPTOP[0], "height": LAPTOP[1]})
        page.wait_for_selector("body[data-drawn^=part]")
        assert plans.evaluate_all(OVERLAPPING_LABELS) == []
        on_a_laptop = names.count()
        zoom = "plot => Plotly.relayout(plot, {'xaxis.range': [0, 900], 'yaxis.range': [0, 900]}).then(() => null)"
        (plot := page.locator("[data-name=regions-top] > div")).evaluate(zoom)
        with_room = plot.evaluate("plot => plot.layout.annotations.filter(label => label.visible ?? true).length")
        assert 3 < on_a_phone <= on_a_laptop < with_room
        assert plans.evaluate_all(OVERLAPPING_LABELS) == []


def numbers(stored):
    return (
        np.frombuffer(base64.b64decode(stored["bdata"]), "<f4") if isinstance(stored, dict) else np.array(stored, float)
    )


def test_each_storey_has_its_heat_and_none_is_lost(named_level):
    registry, run = named_level
    figures = registry.figures(run)
    upper, lower = (
        np.sum([trace.z for trace in figures[name].data if trace.type == "heatmap"])
        for name in ("presence", "presence-2")
    )
    assert "presence-3" not in figures
    assert upper + lower == pytest.approx(registry.table(run, "heat")["seconds"].to_numpy().sum(), rel=0.001)
    cells = registry.table(run, "floor_cells")
    is_above = cells["z"].to_numpy() > 100  # the galleries are at 128
    assert upper / (upper + lower) == pytest.approx(np.average(is_above, weights=cells["seconds"]), abs=0.05)
    deaths = sum(numbers(figure.data[-1].marker.color).sum() for name, figure in figures.items() if "deaths" in name)
    assert deaths == sum(registry.table(run, "regions")["deaths"].to_pylist())


def test_arrows_of_a_crowded_level_keep_their_heads_apart():
    hubs = np.array([(0, 0, 0), (45, 2, 0), (90, 0, 0), (40, 50, 0), (85, 45, 0)], float)
    routes = [(0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1), (3, 1), (4, 1), (0, 4), (3, 4), (4, 3), (3, 2)]
    arrows = [Arrow(hubs[start], hubs[end], 1 - number / 12, "") for number, (start, end) in enumerate(routes)]

    def collisions(arrows):
        shapes = [shapely.Polygon(arrow.outline(110)) for arrow in arrows]
        heads = [
            shapely.Point(arrow.curve(110, 0)[-1, :2]).buffer(2) & own
            for arrow, own in zip(arrows, shapes, strict=True)
        ]
        hit = sum(heads[one].intersects(shapes[other]) for one, other in permutations(range(len(arrows)), 2))
        return hit + sum(shape.distance(shapely.MultiPoint(hubs)) < 2 for shape in shapes)

    assert collisions(kept_apart(arrows, hubs, 110)) == 0 < collisions(arrows)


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


def test_a_regions_number_keeps_off_a_marked_spot():
    ground, halves = courtyard()
    usual = hubs_of(ground, halves, 40, 0)[1]
    moved = hubs_of(ground, halves, 40, 0, clear_of=[usual[:2]])[1]
    assert np.linalg.norm(moved - usual) >= 2
    assert moved[0] < 20


def test_a_storey_is_cut_only_where_floor_hides_floor():
    ground, _ = courtyard()
    ramp = ground.cells.set_column(2, "z", ground.cells["x"])
    gallery = ground.cells.slice(0, 60).set_column(2, "z", [np.full(60, 12.0)])
    assert len(storeys_of(Ground(2, 0, ramp), [])) == 1
    upper, lower = storeys_of(Ground(2, 0, pa.concat_tables([ground.cells, gallery])), [])
    assert (upper.name, lower.name) == ("Upper floor", "Lower floor")
    assert 2 < upper.from_z == lower.to_z < 10


def test_slabs_cover_the_floor_with_few_triangles():
    meshes = slabs(*courtyard())
    assert list(meshes) == [1, 2]
    for corners, triangles in meshes.values():
        assert shapely.area(shapely.polygons(corners[triangles][..., :2])).sum() == 728
        assert len(triangles) < 30


def test_labels_of_one_spot_lie_apart():
    labels = Annotations(Frame(np.full(2, -170), np.full(2, 170)), COVER)  # a unit is a pixel on a phone
    for region in range(1, 6):
        labels.region(region, np.zeros(2), 11)
    for one, other in combinations(labels.specs, 2):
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
            switches.get_by_text("spectral").press("Enter")
            assert "region 3" in plot.evaluate(shown)
            assert "→" not in plot.evaluate(shown)
            if name == "regions-top":
                with page.expect_download() as download:
                    plot.locator('[data-title="Save as SVG"]').press("Enter")
                assert download.value.suggested_filename.endswith("regions-and-traffic-spectral.svg")
                with page.expect_download() as download:
                    plot.locator('[data-title="Save the data"]').press("Enter")
                assert "→" not in download.value.path().read_text(encoding="utf-8")
            assert "of spectral" in page.locator(f"section:has([data-name={name}]) .legend:visible").inner_text()
            switches.get_by_text("kmeans").press("Enter")
            assert plot.evaluate(shown) == first
        switches.get_by_text("spectral").press("Enter")
        page.add_style_tag(content="td { padding-right: 150px !important }")
        page.emulate_media(media="print")
        page.wait_for_selector("body[data-drawn=parts]")
        assert "region 3" in plot.evaluate(shown)
        assert page.locator("table").evaluate_all("all => all.every(one => one.getBoundingClientRect().width <= 700)")
