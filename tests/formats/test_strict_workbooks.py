"""Workbooks saved as "Strict Open XML Spreadsheet"."""

import zipfile

import pytest

import playfield

MAIN = "http://purl.oclc.org/ooxml/spreadsheetml/main"
RELATIONSHIPS = "http://purl.oclc.org/ooxml/officeDocument/relationships"
MEDIA = "application/vnd.openxmlformats-officedocument.spreadsheetml"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"


def relationships(**targets):
    entries = (
        f'<Relationship Id="{kind}" Type="{RELATIONSHIPS}/{kind}" Target="{to}"/>' for kind, to in targets.items()
    )
    return f'<Relationships xmlns="{PACKAGE}/relationships">{"".join(entries)}</Relationships>'


def write_log(path, times):
    texts = ["time", "x", "y", "player", MAIN]
    rows = ["".join(f'<c t="s"><v>{number}</v></c>' for number in range(4))]
    for number, time in enumerate(times):
        formula = "<f>NOW()</f>" * (number % 2)
        rows.append(f'<c t="d">{formula}<v>{time}</v></c><c><v>{number}</v></c><c><v>1</v></c><c t="s"><v>4</v></c>')
    sheet = "".join(f"<row>{cells}</row>" for cells in rows)
    strings = "".join(f"<si><t>{text}</t></si>" for text in texts)
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">'
        f'<Override PartName="/xl/workbook.xml" ContentType="{MEDIA}.sheet.main+xml"/>'
        f'<Override PartName="/xl/sharedStrings.xml" ContentType="{MEDIA}.sharedStrings+xml"/></Types>',
        "_rels/.rels": relationships(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": relationships(worksheet="sheet1.xml", sharedStrings="sharedStrings.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{RELATIONSHIPS}" conformance="strict">'
        '<workbookPr dateCompatibility="0"/>'
        '<sheets><sheet name="Log" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/sheet1.xml": f'<worksheet xmlns="{MAIN}"><sheetData>{sheet}</sheetData></worksheet>',
        "xl/sharedStrings.xml": f'<sst xmlns="{MAIN}">{strings}</sst>',
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


@pytest.mark.parametrize(
    "times",
    [
        ["2024-03-01T23:59:59", "2024-03-02", "2024-03-02T00:00:00.99999999999786475", "2024-03-02T00:00:02.5"],
        ["10:00:59", "10:01:00", "10:01:00.99999999999786475", "10:01:02.50000000000213"],
        ["PT59S", "PT1M", "PT0H1M0.99999999999786475S", "PT1M2.50000000000213S"],
    ],
)
def test_a_strict_workbook_is_read_with_its_times_to_the_millisecond(times, tmp_path):
    write_log(tmp_path / "log.xlsx", times)
    tracks = playfield.read(tmp_path / "log.xlsx").to_pydict()
    assert [time - tracks["time"][0] for time in tracks["time"]] == pytest.approx([0, 1, 2, 3.5], abs=1e-5)
    assert tracks["x"] == [0, 1, 2, 3]
    assert tracks["player"] == [MAIN] * 4  # what is in a cell is no namespace


def test_a_date_that_is_none_is_said_to_be_damage(tmp_path):
    write_log(tmp_path / "log.xlsx", ["2024-13-01"])
    with pytest.raises(playfield.InputError, match="log.xlsx: the workbook is damaged .*month"):
        playfield.read(tmp_path / "log.xlsx")
