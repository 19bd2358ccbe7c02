"""Reading a whole UT99 match, beside the same with the sizes given that the reader otherwise has to find."""

import json

import playfield
from harness import SAMPLES, measure, row


def ut99() -> None:
    path = SAMPLES / "matches/ut99/bots_dm_deck16.dem"
    known = json.loads(path.with_suffix(".expected.json").read_text())
    sizes = {"ut99_objects": known["OBJECTS"], "ut99_names": known["NAMES"], "ut99_fields": known["FIELDS"]["bot"]}
    ours = measure(lambda _: len(playfield.read(path)), range(5))
    told = measure(lambda _: len(playfield.read(path, **sizes)), range(5))
    ratio = f"{ours.seconds / told.seconds:.1f} times as long"
    row("UT99, a ten-minute match", ours, f"With the sizes given: {told}", ratio, f"{ours.results[0]:,} samples")


BENCHMARKS = [ut99]
