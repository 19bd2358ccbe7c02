"""A step's key changes with any code that the plugin may run, and with nothing else."""

import importlib
import sys

import pytest

from playfield.plugin import code, keys, libraries
from playfield.plugin.catalog import installed

PLUGIN = '''
import playfield
{top}
class Mine(playfield.Analysis):
    """It gives its helper's number."""
    name = "mine"
    def analyse(self, study):
        {inside}
        return my_helper.NUMBER
@playfield.hookimpl
def playfield_analyses():
    return [Mine]
'''
BY_PATH = "my_helper = runpy.run_path(Path(__file__).with_name('my_helper.py'))"


def restart():
    """Forget all that a new process would not know."""
    for name in [name for name in sys.modules if name.startswith("my_")]:
        del sys.modules[name]
    importlib.invalidate_caches()
    for remembered in (installed, keys.library_versions, libraries.all_dependencies):
        remembered.cache_clear()
    for remembered in (libraries.libraries_holding, libraries._installed, libraries._contents):
        remembered.cache_clear()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder on the path, ahead of the real libraries."""
    folder = tmp_path / "site"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # it is checked against whole seconds only
    yield folder
    restart()


def install(site, name, version, *, requires=(), modules=(), is_plugin=False):
    info = site / f"{name}.dist-info"
    info.mkdir(exist_ok=True)
    headers = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {one}" for one in requires)]
    (info / "METADATA").write_text("\n".join(headers) + "\n")
    (info / "RECORD").write_text("".join(f"{module}.py,,\n" for module in modules))
    for module in modules:
        (site / f"{module}.py").touch()
    if is_plugin:
        (info / "entry_points.txt").write_text(f"[playfield]\nmine = {modules[0]}\n")


def key_after_restart(*files, role="analysis", name="mine"):
    restart()
    installed().load_files(files)
    return keys.step_key(role, installed().create(role, name), [], {})


@pytest.mark.parametrize("inside", ["import my_helper", "my_helper = importlib.import_module('my_helper')", BY_PATH])
def test_a_plugin_files_key_follows_its_helper_and_the_helpers_helper(site, tmp_path, inside):
    plugin = tmp_path / "plugin.py"
    plugin.write_text(PLUGIN.format(top="", inside=inside))
    (tmp_path / "my_helper.py").write_text("from my_deeper import NUMBER")
    (tmp_path / "my_deeper.py").write_text("NUMBER = 1")
    first = key_after_restart(plugin)
    (tmp_path / "my_unrelated.py").write_text("NUMBER = 3")
    assert key_after_restart(plugin) == first
    (tmp_path / "my_deeper.py").write_text("NUMBER = 2")
    assert key_after_restart(plugin) != first


def test_an_installed_plugins_key_follows_a_module_beside_it(site):
    install(site, "acme", "1", modules=["my_plugin", "my_helper"], is_plugin=True)
    (site / "my_plugin.py").write_text(PLUGIN.format(top="", inside="import my_helper"))
    first = key_after_restart()
    (site / "my_helper.py").write_text("NUMBER = 2")
    assert key_after_restart() != first


@pytest.mark.parametrize("where", ["top", "inside"])
def test_an_edited_helper_is_loaded_anew_without_a_restart(site, where):
    plugin = site / "plugin.py"
    plugin.write_text(PLUGIN.format_map({"top": "", "inside": "", where: "import my_helper"}))
    seen = []
    for number in (1, 1, 2):
        (site / "my_helper.py").write_text(f"NUMBER = {number}")
        installed().load_files([plugin])
        kind = installed().get("analysis", "mine")
        seen.append((kind, code.code_hash(kind), kind().analyse(None)))
    assert seen[0] == seen[1]
    assert seen[2][1] != seen[0][1]
    assert seen[2][2] == 2


def test_a_key_follows_what_the_plugin_imports_or_declares_and_what_those_require(site):
    declared = ["direct[fast]>=1", "Optional_One; extra == 'more'", "linter; extra == 'lint'"]
    install(site, "acme", "1", requires=declared, modules=["my_plugin"], is_plugin=True)
    (site / "my_plugin.py").write_text(PLUGIN.format(top="", inside="import my_undeclared"))
    install(site, "direct", "1", requires=["indirect", 'speedy; extra == "fast"', 'unasked; extra == "other"'])
    install(site, "undeclared", "1", requires=["below"], modules=["my_undeclared"])
    followed = ["optional_one", "indirect", "speedy", "below"]
    for name in [*followed, "linter", "unasked", "stranger"]:
        install(site, name, "1")
    first = key_after_restart()
    found = keys.library_versions(installed().get("analysis", "mine"))
    assert {"direct", "optional-one", "indirect", "speedy", "undeclared", "below"} <= found.keys()
    for name in ("linter", "unasked", "stranger"):
        install(site, name, "2")
    assert key_after_restart() == first
    install(site, "below", "2")
    assert key_after_restart() != first


@pytest.mark.parametrize("library", ["awpy", "dateparser", "shapely", "llvmlite", "et_xmlfile"])
def test_a_built_in_plugins_key_follows_playfields_libraries(site, library):
    first = key_after_restart(role="source", name="cs2")
    install(site, library, "1000")
    assert key_after_restart(role="source", name="cs2") != first


def test_a_plugin_file_may_import_one_beside_it(site, tmp_path):
    folder = tmp_path / "elsewhere"
    folder.mkdir()
    (folder / "plugin.py").write_text(PLUGIN.format(top="import my_helper", inside=""))
    (folder / "my_helper.py").write_text("NUMBER = 7")
    installed().load_files([folder / "plugin.py"])
    assert installed().get("analysis", "mine")().analyse(None) == 7
