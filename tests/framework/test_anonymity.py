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
    assert [text[max(found.start() - 99, 0) : found.end() + 99] for found in re.finditer("zqx", text)] == []


def test_positions(tmp_path, registry, caplog):
    (folder := tmp_path / "Zqxfolder" / "tester=Zqxtester").mkdir(parents=True)
    lines = ["time,player,team,x,y,z,event,cause,coach,build,Zqxheading"]
    for number, team in enumerate(["Zqxteam", "red"]):
        walk = rooms(2, number, 3).to_pylist()
        who = f"Zqxplayer{number},{team}"
        lines += [f"{r['time']},{who},{r['x']},{r['y']},{r['z']},,,Zqxcoach{number},1.{number},Zqxcell" for r in walk]
        lines.append(f"5,{who},{walk[99]['x']},{walk[99]['y']},0,waved_at_Zqxplayer0,shot by Zqxplayer1,,,")
    (folder / "Zqxfile.csv").write_text("\n".join(lines))
    (folder / "Zqxtwice.csv").write_text("time,x,y,x\n1,2,3,Zqxtwice")
    (folder / "Zqxlists.json").write_text(json.dumps({f"Zqxkey{n}": [{"t": 1, "x": 2, "y": 3}] for n in (1, 2)}))
    (folder / "Zqxdoubt.csv").write_text("time,x,y\nZqxtime,Zqxnumber,3")
    (folder / "Zqxcut.zip").write_bytes(b"PK\3\4")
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
        "regions", folder / "Zqxfile.csv", registry, anonymise=True, k=2, waypoints=30, team="Zqxteam"
    )
    assert len(stored.table(run, "regions")) == 2


def test_a_census(tmp_path, registry, caplog):
    book = openpyxl.Workbook()
    for title in ("Zqxsheet1", "Zqxsheet2"):
        sheet = book.create_sheet(title)
        sheet.append(["name", "level", "guild", "Zqxheading"])
        for n in range(200):
            sheet.append([f"Zqxchar{n}", n % 7 * (n % 5 + 1), f"Zqxguild{n % 5}" if n else "#REF!", "Zqxnote"])
    book.save(tmp_path / "Zqxbook.xlsx")
    (tmp_path / "Zqxsave.lua").write_text('CensusPlus_Database = {\n["Zqxkey"] = Zqxword oops,\nA = 1 }\n')
    (tmp_path / "Zqxbare.csv").write_text("Zqxchar,Zqxguild\nZqxchar,Zqxguild")
    files = sorted(tmp_path.glob("Zqx*"))
    stored, run = run_study("guilds", files, registry, report=True, anonymise=True, k=2, settings={"resamples": 0})
    assert_nobody_in(everything(stored, run, caplog))
    assert len(stored.table(run, "census")) > 300
    with pytest.raises(playfield.InputError, match="cannot make sense of '…'.*names are hidden"):
        run_study("guilds", tmp_path / "Zqxsave.lua", registry, anonymise=True)
