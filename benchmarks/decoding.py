"""Quake decoding on one thread, over all the sample demos."""

import os
import time
from pathlib import Path

from playfield_plugins.quake3.decoder import decode
from playfield_plugins.quake3.protocols import protocol_by_name
from playfield_plugins.quake3.reading import read_levels

QUOTED_MB_PER_SECOND = 48  # UberDemoTools (C++) on a machine of this kind; not measured here
REPEATS = 7


def main() -> None:
    folder = Path(os.environ.get("PLAYFIELD_SAMPLES", "../shared/data")) / "quake"
    demos = [(path.read_bytes(), protocol) for path in folder.iterdir() if (protocol := protocol_by_name(path.name))]
    megabytes = sum(len(data) for data, _ in demos) / 1e6
    print(f"{len(demos)} demos, {megabytes:.1f} MB, median of {REPEATS} passes")
    for title, finish in (("decoding", len), ("to tracks and events", lambda demo: list(read_levels(demo, "")))):
        seconds = []
        for _ in range(REPEATS):
            started = time.perf_counter()
            for data, protocol in demos:
                demo = decode(data, protocol)
                finish(demo.players if finish is len else demo)
            seconds.append(time.perf_counter() - started)
        speed = megabytes / sorted(seconds)[REPEATS // 2]
        print(f"{title}: {speed:.0f} MB/s, {speed / QUOTED_MB_PER_SECOND:.2f} times UberDemoTools (quoted)")


if __name__ == "__main__":
    main()
