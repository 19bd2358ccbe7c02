"""An archive's description as an RO-Crate 1.2, for repositories and other people's tools."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from playfield.registry.archives.manifest import CRATE, MANIFEST, REPORT, Manifest, recording_member, result_member

_SPECIFICATION = "https://w3id.org/ro/crate/1.2"
_MEDIA = {".parquet": "application/vnd.apache.parquet", ".html": "text/html", ".json": "application/json"}
_LICENCE = "No licence was stated. The terms of the recordings apply to whatever is derived from them."


def described(manifest: Manifest, members: Mapping[str, tuple[int, str]]) -> dict[str, Any]:
    """`members` gives each file's size and SHA-256."""
    run = manifest.runs[-1]
    names = {MANIFEST: "The record of the run and its steps", REPORT: "The report"}
    names |= {result_member(f): f"{s.plugin} {s.kind}: {item}" for s in manifest.steps for item, f in s.files.items()}
    inputs = {item.sha256: item.name for one in manifest.runs for item in one.inputs if item.sha256}
    names |= {recording_member(sha256): inputs[sha256] for sha256 in manifest.recordings}
    files = [
        {"@id": member, "@type": "File", "name": names[member], "contentSize": str(size), "sha256": sha256}
        | {"encodingFormat": _MEDIA.get(PurePosixPath(member).suffix, "application/octet-stream")}
        for member, (size, sha256) in members.items()
    ]
    left_out = [
        {"@id": f"#input-{sha256}", "@type": "CreativeWork", "name": name, "identifier": f"sha256:{sha256}"}
        for sha256, name in inputs.items()
        if sha256 not in manifest.recordings
    ]
    recordings = [{"@id": recording_member(sha256)} for sha256 in manifest.recordings]
    root = {
        "@id": "./",
        "@type": "Dataset",
        "name": f"Playfield run {run.id}: {run.flow}",
        "description": f"The results, report and provenance of one {run.flow} study. `playfield unpack` reads it.",
        "datePublished": f"{datetime.now(UTC):%Y-%m-%d}",
        "license": _LICENCE,
        "hasPart": [{"@id": member} for member in members],
        "mentions": {"@id": f"#run-{run.id}"},
    }
    action = {
        "@id": f"#run-{run.id}",
        "@type": "CreateAction",
        "name": f"playfield {run.flow}",
        "startTime": run.started,
        "endTime": run.finished,
        "instrument": {"@id": "#playfield"},
        "object": [*recordings, *({"@id": item["@id"]} for item in left_out)],
        "result": [{"@id": member} for member in members if {"@id": member} not in recordings],
    }
    software = _software(run.versions.get("playfield", "unknown"))
    descriptor = {"@id": CRATE, "@type": "CreativeWork", "about": {"@id": "./"}, "conformsTo": {"@id": _SPECIFICATION}}
    graph = [descriptor, root, action, software, *files, *left_out]
    return {"@context": f"{_SPECIFICATION}/context", "@graph": graph}


def _software(version: str) -> dict[str, str]:
    """RO-Crate demands a name, a `url` and a version. Playfield has no home page, so the `url` is a package URL."""
    return {
        "@id": "#playfield",
        "@type": "SoftwareApplication",
        "name": "Playfield",
        "url": f"pkg:generic/playfield@{quote(version)}",
        "version": version,
    }
