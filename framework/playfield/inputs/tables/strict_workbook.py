"""Excel's "Strict Open XML Spreadsheet", put into the usual, transitional form, which alone openpyxl reads."""

import io
import re
import zipfile
from datetime import datetime, timedelta

_STRICT = b"http://purl.oclc.org/ooxml/"
# A namespace, or the type of a relationship, such as .../officeDocument/relationships/worksheet.
_NAME = re.compile(rb"""(\b(?:xmlns(?::\w+)?|Type)\s*=\s*["'])""" + re.escape(_STRICT) + rb"(\w+)/")
_TRANSITIONAL = rb"\1http://schemas.openxmlformats.org/\2/2006/"
_DATE_CELL = re.compile(
    rb"""
    ( <(?:\w+:)?c \s [^<>]*? \bt=["']d["'] [^<>]*+ >
      (?: <(?:\w+:)?f\b [^<]*+ (?: </(?:\w+:)?f> )? )?  # its formula
      \s*+ <(?:\w+:)?v> )
    ( [^<]++ )
    """,
    re.VERBOSE,
)
_DURATION = re.compile(r"P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_HALF_A_MILLISECOND = timedelta(microseconds=500)


def is_strict(archive: zipfile.ZipFile) -> bool:
    return "_rels/.rels" in archive.namelist() and _STRICT in archive.read("_rels/.rels")


def as_transitional(archive: zipfile.ZipFile) -> io.BytesIO:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            part = archive.read(name)
            if name.endswith((".xml", ".rels")):
                part = _NAME.sub(_TRANSITIONAL, part)
                part = _DATE_CELL.sub(lambda cell: cell[1] + _to_the_millisecond(cell[2].decode()).encode(), part)
            copy.writestr(name, part)
    return content


def _to_the_millisecond(text: str) -> str:
    """Excel writes ten seconds as 09.99999999999, which openpyxl cuts short in a time, and drops from a duration."""
    duration = _DURATION.fullmatch(text)
    if duration:
        days, hours, minutes, seconds = map(float, duration.groups("0"))
        length = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
        return f"PT{length.total_seconds():.3f}S"
    is_time_of_day = re.match(r"T?\d\d:", text) is not None
    whole = f"2000-01-01T{text.removeprefix('T')}" if is_time_of_day else text
    moment = datetime.fromisoformat(whole) + _HALF_A_MILLISECOND
    return (moment.time() if is_time_of_day else moment).isoformat(timespec="milliseconds")
