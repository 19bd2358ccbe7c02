"""Fuzz the parsers: `NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=<empty folder> python fuzz.py ROUNDS FILE...`

Each damaged copy must give rows or an InputError. Anything else, such as an index out of bounds, is printed.
"""

import faulthandler
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import playfield


def damaged(data, random):
    data = bytearray(data)
    for _ in range(random.integers(1, 12)):
        at, length, kind = random.integers(len(data) + 1), random.geometric(0.1), random.integers(6)
        if kind == 0:
            del data[at : at + length]
        elif kind == 1:
            data[at:at] = data[at // 2 : at // 2 + length]
        elif kind == 2:
            data[at : at + length] = bytes([random.choice([0, 255, *b'"{},;\n9'])]) * length
        else:
            data[at : at + 1] = random.bytes(1)
    return data[: random.integers(len(data) + 1)] if random.random() < 0.2 else data


def main(rounds, paths):
    failures = 0
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for path in paths:
            original, copy = path.read_bytes(), Path(folder, path.name)
            if not original.startswith(b"PBDEMS2"):  # whose players come only after 150 kB
                original = original[:60_000]
            for seed in range(rounds):
                copy.write_bytes(damaged(original, np.random.default_rng(seed)))
                faulthandler.dump_traceback_later(120, exit=True)  # a hang
                try:
                    playfield.read(copy)
                except playfield.InputError as error:
                    if " failed on it " in str(error):
                        failures += 1
                        print(f"seed {seed}: {error}")
    faulthandler.cancel_dump_traceback_later()
    return failures


if __name__ == "__main__":
    sys.exit(bool(main(int(sys.argv[1]), [Path(name) for name in sys.argv[2:]])))
