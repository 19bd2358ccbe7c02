"""What a release promises: its public names stay, and its registries open. Add to both fixtures; never take away."""

import dataclasses
import inspect
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import typer

import playfield
import playfield_flows
from playfield.model.records import Difference, InputRecord, RunRecord, StepRecord
from playfield.plugin.catalog import installed
from playfield_flows.cli import app
from playfield_flows.outcome import Outcome

HERE = Path(__file__).parent


def with_arguments(name, function):
    yield name
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name not in ("self", "cls") and parameter.kind not in (
            parameter.VAR_POSITIONAL,
            parameter.VAR_KEYWORD,
        ):
            yield f"{name}({parameter.name})" + f" at {position}" * (parameter.kind != parameter.KEYWORD_ONLY)


def of_value(name, value):
    if inspect.isclass(value):
        return of_class(name, value)
    if inspect.ismodule(value):
        return [
            line
            for member in getattr(value, "__all__", ())
            for line in of_value(f"{name}.{member}", getattr(value, member))
        ]
    return with_arguments(name, value) if inspect.isfunction(value) else [name]


def of_class(name, kind):
    yield name
    yield from (
        f"{name}.{field.name}" for field in (dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ())
    )
    ours = [base for base in kind.__mro__ if base.__module__.startswith("playfield")]
    if (
        inspect.isfunction(kind.__init__)
        and kind.__init__.__module__.startswith("playfield")
        and not dataclasses.is_dataclass(kind)
    ):
        attributes = re.findall(r"self\.([a-z]\w*)[^\n(]* = ", inspect.getsource(kind.__init__))
        yield from (f"{name}.{attribute}" for attribute in attributes)
    for member in {member for base in ours for member in vars(base) if not member.startswith(("_", "model_"))}:
        value = getattr(kind, member)
        yield from (
            with_arguments(f"{name}.{member}", value)
            if callable(value) and not inspect.isclass(value)
            else [f"{name}.{member}"]
        )


def public_surface():
    for package in (playfield, playfield_flows):
        for name in package.__all__:
            value = getattr(package, name)
            yield from of_value(f"{package.__name__}.{name}", getattr(value, "fn", value))
    for kind in (RunRecord, InputRecord, StepRecord, Difference, Outcome):
        yield from of_class(f"returned {kind.__name__}", kind)
    commands = typer.main.get_command(app)
    for name in commands.list_commands(None):
        command = commands.commands[name]
        yield f"command {name}"
        yield from (f"command {name} {flag}" for option in command.params for flag in option.opts if flag[0] == "-")
    for (role, name), entry in installed().entries.items():
        if entry.distribution == "playfield" and role != "section":
            yield from (f"{role} {name} {parameter}".strip() for parameter in ["", *entry.plugin.Params.model_fields])


def test_the_public_surface_is_the_listed_one():
    promised, present = set((HERE / "public_surface.txt").read_text().splitlines()), set(public_surface())
    assert promised - present == set(), "these were public, and programs may use them"
    assert present - promised == set(), "if these are meant to be public for good, list them"


def test_every_public_name_has_a_docstring():
    def members(name, value):
        yield name, value
        for member in getattr(value, "__all__", ()):
            yield from members(f"{name}.{member}", getattr(value, member))
        for member, item in inspect.getmembers(value) if inspect.isclass(value) else ():
            item = getattr(item, "fget", getattr(item, "func", item))
            if not member.startswith("_") and inspect.isfunction(item):
                yield f"{name}.{member}", item

    ours = {
        name: value
        for name, value in [*members("playfield", playfield), *members("playfield_flows", playfield_flows)]
        if (inspect.isfunction(value) or inspect.isclass(value)) and value.__module__.startswith("playfield")
    }
    assert len(ours) > 100
    assert [name for name, value in ours.items() if not value.__doc__] == []


def test_plugins_generated_by_the_first_release_pass_their_tests(tmp_path):
    with zipfile.ZipFile(HERE / "plugins-0.1.0.zip") as archive:
        archive.extractall(tmp_path)
    for name in ("my-log", "heights", "blobs"):
        subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path / name, check=True)


def test_a_registry_of_format_0001_opens_whole(tmp_path):
    with zipfile.ZipFile(HERE / "registry-0001.zip") as archive:
        archive.extractall(tmp_path)
    stored = playfield.Registry(tmp_path / "registry.db")
    assert [(run.flow, run.status) for run in stored.runs()] == [
        ("regions", "failed"),
        ("guilds", "completed"),
        ("styles", "completed"),
    ]
    for run in ("rooms", "census"):
        assert stored.report(run).read_text(encoding="utf-8").count("<section>") >= 5
        assert all(stored.table(run, name).num_columns for name in stored.tables(run))
        assert stored.lineage(run)[0].facts["files"]
    assert stored.check() == []
    assert stored.sql("SELECT count(*) AS regions, round(sum(share), 9) AS time FROM regions") == [
        {"regions": 2, "time": 1}
    ]
    assert len(stored.table("census", "kinds")) == 3
