"""BibTeX for a run: Playfield, the papers that its plugins cite, and its data."""

import re
from collections.abc import Mapping, Sequence

from playfield.model.records import InputRecord, RunRecord, StepRecord

# How a plugin's `cites` are written: "A One and B Two (2014). Title. Venue, 1-8. doi:10.1/x", or a start of that.
_REFERENCE = re.compile(
    r"(?P<author>.+?) \((?P<year>\d{4})\)\. (?P<title>.+?)"
    r"(?:\.$|\. (?!doi:)(?P<venue>.+?)(?:, (?P<pages>\d+-\d+))?\.|\.)"
    r"(?: doi:(?P<doi>\S+))?"
)
_JOURNAL = re.compile(r"(?P<journal>.+) (?P<volume>\d+)\((?P<number>\d+)\)")
_SPECIAL = {"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
_SPECIAL |= {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"} | {sign: f"\\{sign}" for sign in "#$%&_"}
_MOST_FILES = 20


def bibtex(run: RunRecord, steps: Sequence[StepRecord], inputs: Sequence[InputRecord]) -> str:
    own = {"author": "{The Playfield contributors}", "title": "{Playfield}: behavioural game analytics"}
    entries = {"playfield": ("misc", own | {"note": _text(f"Version {run.versions.get('playfield')}")})}
    for reference in dict.fromkeys(reference for step in steps for reference in step.details.get("cites", ())):
        kind, fields = _parsed(reference)
        surname_and_year = re.search(r"(\w+)(?:,| and | \().*?(\d{4})", reference, re.ASCII)
        key = "".join(surname_and_year.groups()).lower() if surname_and_year else "reference"
        entries[f"{key}-{len(entries)}" if key in entries else key] = kind, fields
    read = [f"{item.name} (SHA-256 {item.sha256})" for item in inputs if item.sha256]
    note = "; ".join(read[:_MOST_FILES]) + f"; and {len(read) - _MOST_FILES} more" * (len(read) > _MOST_FILES)
    entries[f"data-{run.id}"] = "misc", {"title": f"The data of {{Playfield}} run {run.id}", "note": _text(note)}
    return "\n\n".join(_entry(key, kind, fields) for key, (kind, fields) in entries.items())


def _parsed(reference: str) -> tuple[str, dict[str, str]]:
    if not (found := _REFERENCE.fullmatch(reference)):
        return "misc", {"note": _text(reference)}
    authors = " and ".join(re.split(r", | and ", found["author"]))
    fields = {"author": _text(authors), "title": f"{{{_text(found['title'])}}}", "year": found["year"]}
    kind, venue = "misc", found["venue"] or ""
    if journal := _JOURNAL.fullmatch(venue):
        kind, fields = "article", fields | {name: _text(value) for name, value in journal.groupdict().items()}
    elif venue.startswith("In "):
        kind, fields = "inproceedings", fields | {"booktitle": _text(venue[3:])}
    else:
        fields["howpublished"] = _text(venue)
    fields |= {"pages": (found["pages"] or "").replace("-", "--"), "doi": re.sub(r"[{}\\]", "", found["doi"] or "")}
    return kind, {name: value for name, value in fields.items() if value}


def _entry(key: str, kind: str, fields: Mapping[str, str]) -> str:
    return "\n".join([f"@{kind}{{{key},", *(f"  {name} = {{{value}}}," for name, value in fields.items()), "}"])


def _text(text: str) -> str:
    return "".join(_SPECIAL.get(letter, letter) for letter in " ".join(text.split()))
