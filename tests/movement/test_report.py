"""The region report in a real browser."""

import numpy as np
import pytest

from playfield.charts import colour
from playfield_flows import regions
from support.browser import LAPTOP, PHONE, assert_all_drawn
from support.demos import SyntheticDemo


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_every_figure_draws_offline_in_the_same_colours(browser, bot_run, size):
    with browser.open(bot_run[0].report, size) as page:
        assert_all_drawn(page)
        assert page.locator(".lead").inner_text().startswith("The play was cut into 5 regions")
        for name in ("regions-3d", "regions-top"):
            traces = page.locator(f"[data-name={name}] > div").evaluate("plot => plot.data")
            dots = {int(trace["text"][0]): trace["marker"]["color"] for trace in traces if "marker" in trace}
            assert dots == {region: colour(region) for region in range(1, 6)}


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
