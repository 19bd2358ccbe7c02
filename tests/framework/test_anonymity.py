"""Names are planted in every field, and looked for in all that an anonymised run says, stores and shows."""

import json
import re

import openpyxl
import pytest

import playfield
from support.studies import run_study
from support.tracks import rooms


def everything(stored, run, caplog):
    record = stored.run(run)
    texts = [caplog.text, *record.warnings, *(f"{item.name} {item.error}" for item in stored.inputs(run))]
    texts += [str(stored.table(run, name).to_pydict()) for name in stored.tables(run)]
    texts += [str((step.facts, step.details, step.part)) for step in stored.steps(run)]
    return " ".join([*texts, record.report.read_text(encoding="utf-8")]).lower()


def assert_nobody_in(text):
    assert [text[max(found.start() - 99, 0) : found.end() + 99] for found in re.finditer("zqxwvj", text)] == []


def test_positions(tmp_path, registry, caplog):
    (folder := tmp_path / "Zqxwvjfolder" / "tester=Zqxwvjtester").mkdir(parents=True)
    lines = ["time,player,team,x,y,z,event,cause,coach,build,Zqxwvjheading"]
    for number, team in enumerate(["Zqxwvjteam", "red"]):
        walk = rooms(2, number, 3).to_pylist()
        who = f"Zqxwvjplayer{number},{team}"
        lines += [
            f"{r['time']},{who},{r['x']},{r['y']},{r['z']},,,Zqxwvjcoach{number},1.{number},Zqxwvjcell" for r in walk
        ]
        lines.append(f"5,{who},{walk[99]['x']},{walk[99]['y']},0,waved_at_Zqxwvjplayer0,shot by Zqxwvjplayer1,,,")
    (folder / "Zqxwvjfile.csv").write_text("\n".join(lines))
    (folder / "Zqxwvjtwice.csv").write_text("time,x,y,x\n1,2,3,Zqxwvjtwice")
    (folder / "Zqxwvjlists.json").write_text(json.dumps({f"Zqxwvjkey{n}": [{"t": 1, "x": 2, "y": 3}] for n in (1, 2)}))
    (folder / "Zqxwvjdoubt.csv").write_text("time,x,y\nZqxwvjtime,Zqxwvjnumber,3")
    (folder / "Zqxwvjcut.zip").write_bytes(b"PK\3\4")
    settings = {"keep": ["coach", "build", "tester"]}
    stored, run = run_study(
        "regions", folder.parent, registry, report=True, anonymise=True, k=2, waypoints=30, settings=settings
    )
    assert_nobody_in(everything(stored, run, caplog))
    with pytest.raises(playfield.UsageError, match="They have") as refusal:
        run_study("regions", folder, registry, anonymise=True, settings={"keep": "absent"})
    assert_nobody_in(str(refusal.value).lower())
    tracks = stored.table(run, "tracks").to_pydict()
    assert {team and team[:4] for team in tracks["team"]} - {None} == {"Team", "red"}
    assert ({*tracks["build"]} - {None}, len({*tracks["coach"]} - {None})) == ({"1.0", "1.1"}, 2)
    assert "only the list '…' was read" in caplog.text
    stored, run = run_study(
        "regions", folder / "Zqxwvjfile.csv", registry, anonymise=True, k=2, waypoints=30, team="Zqxwvjteam"
    )
    assert len(stored.table(run, "regions")) == 2


def test_a_census(tmp_path, registry, caplog):
    book = openpyxl.Workbook()
    for title in ("Zqxwvjsheet1", "Zqxwvjsheet2"):
        sheet = book.create_sheet(title)
        sheet.append(["name", "level", "guild", "Zqxwvjheading"])
        for n in range(200):
            sheet.append([f"Zqxwvjchar{n}", n % 7 * (n % 5 + 1), f"Zqxwvjguild{n % 5}" if n else "#REF!", "Zqxwvjnote"])
    book.save(tmp_path / "Zqxwvjbook.xlsx")
    (tmp_path / "Zqxwvjsave.lua").write_text('CensusPlus_Database = {\n["Zqxwvjkey"] = Zqxwvjword oops,\nA = 1 }\n')
    (tmp_path / "Zqxwvjbare.csv").write_text("Zqxwvjchar,Zqxwvjguild\nZqxwvjchar,Zqxwvjguild")
    files = sorted(tmp_path.glob("Zqxwvj*"))
    stored, run = run_study("guilds", files, registry, report=True, anonymise=True, k=2, settings={"resamples": 0})
    assert_nobody_in(everything(stored, run, caplog))
    assert len(stored.table(run, "census")) > 300
    with pytest.raises(playfield.InputError, match="cannot make sense of '…'.*names are hidden"):
        run_study("guilds", tmp_path / "Zqxwvjsave.lua", registry, anonymise=True)
