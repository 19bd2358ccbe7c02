"""Cut-off, damaged and misnamed files."""

import struct
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playfield
from playfield_plugins.formats.quake3.decoder import decode
from playfield_plugins.formats.quake3.protocols import PROTOCOLS
from support.demos import blocks_of


@pytest.fixture(scope="module")
def blocks(bots):
    return blocks_of(bots.read_bytes())[:300]


@pytest.mark.parametrize(
    ("name", "block", "snapshots"), [("osp_proq3dm6.dm_68", 1000, 17756), ("cpma_two_maps.dm_68", 100, 5215)]
)
def test_snapshots_whose_base_is_missing_are_skipped(samples, name, block, snapshots):
    blocks = blocks_of((samples / "quake" / name).read_bytes())
    assert len(decode(b"".join(blocks[:block] + blocks[block + 1 :]), PROTOCOLS[68]).players) == snapshots


@pytest.mark.parametrize(
    ("tail", "complaint"),
    [
        (b"", "stops without an end marker"),
        (struct.pack("<ii", 9999, 500) + b"short", "is cut off inside a block"),
        (struct.pack("<ii", 9999, 10**6), "is damaged"),
        (struct.pack("<ii", 9999, 8) + b"\xff" * 8, "is damaged"),
    ],
)
def test_what_came_before_is_kept_and_the_warning_says_where(blocks, tmp_path, tail, complaint):
    whole = b"".join(blocks)
    (tmp_path / "a.dm_71").write_bytes(whole + tail)
    with pytest.warns(playfield.PlayfieldWarning, match=f"a.dm_71: {complaint} at byte {len(whole):,} .* 14.9 s in"):
        tracks = playfield.read(tmp_path / "a.dm_71")
    (tmp_path / "a.dm_71").write_bytes(whole + struct.pack("<ii", -1, -1))
    assert tracks == playfield.read(tmp_path / "a.dm_71")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.dm_68", lambda _: b"", "the file is empty"),
        ("a.dm_68", lambda _: b"<html>Not found</html>" * 99, "not a Quake III demo"),
        ("a.dm3", lambda _: bytes(5000), "not a Quake III demo"),
        ("a.dm_71", lambda demo: demo[:900], "the demo is cut off after 900 bytes"),
        ("a.dm_84", lambda demo: demo, "a demo of another game"),
        ("a.bin", lambda _: bytes(range(256)), "not a recording in any known format"),
    ],
)
def test_what_is_no_demo_gets_one_line(bots, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content(bots.read_bytes()))
    with pytest.raises(playfield.InputError, match=f"^{name}: {cause}[^\n]*$"):
        playfield.read(tmp_path / name)


@pytest.mark.parametrize(("real", "given_as"), [("ql_ffa.dm_90", "dm_68"), ("osp_duel.dm_48", "dm_68")])
def test_a_wrong_extension_is_noticed(samples, tmp_path, real, given_as):
    (misnamed := tmp_path / f"a.{given_as}").write_bytes((samples / "quake" / real).read_bytes())
    with pytest.warns(playfield.PlayfieldWarning, match="is named as protocol"):
        assert playfield.read(misnamed)["x"] == playfield.read(samples / "quake" / real)["x"]


@settings(max_examples=150)
@given(changes=st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), min_size=1, max_size=6))
def test_random_damage_gives_tracks_or_a_clear_error(blocks, tmp_path, changes):
    data = bytearray(b"".join(blocks))
    for place, byte in changes:
        data[int(place * len(data))] = byte
    (tmp_path / "a.dm_71").write_bytes(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            outcome = playfield.read(tmp_path / "a.dm_71").select(playfield.TRACKS.names).schema
    except playfield.InputError as error:
        outcome = str(error)
    assert outcome == playfield.TRACKS if not isinstance(outcome, str) else "failed on it" not in outcome
