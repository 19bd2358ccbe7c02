"""The built wheel holds everything that the checkout runs with."""

import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_template_example_and_data_file(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    needed = {
        path.relative_to(package.parent).as_posix()
        for package in ROOT.glob("[fp]*/playfield*")
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert "playfield_flows/examples/oa_wrackdm17_bots4.dm_71" in needed
    assert packed == needed
