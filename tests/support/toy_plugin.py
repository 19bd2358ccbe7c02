"""A third party's plugin, with a kind of data of its own that comes in many batches."""

import numpy as np
import pyarrow as pa

import playfield


class Dice(playfield.Source):
    """One line of digits for each batch."""

    name, gives = "dice", "rolls"

    def recognises(self, recording):
        return recording.head.startswith(b"dice")

    def read(self, recording):
        for line in recording.read_bytes().split()[1:]:
            yield playfield.Batch({"rolls": pa.table({"face": [int(chr(digit)) for digit in line]})})


class Faces(playfield.Featurizer):
    name, takes, gives = "faces", "rolls", "histograms"

    def fit(self, data):
        return playfield.Result(values={"top": max(np.max(rows["face"]) for rows in data.batches("rolls"))})

    def tally(self, state, rows):
        return np.bincount(rows["face"], minlength=state.values["top"] + 1)

    def merge(self, first, second):
        return first + second

    def finish(self, state, tally):
        faces = pa.table({"face": np.arange(len(tally))})
        return playfield.Features(
            matrix=tally[None],
            rows=pa.table({"die": ["only"]}),
            columns=faces,
            tables={"runs": faces.append_column('count "of" it', [tally]).append_column("count", [tally])},
        )


@playfield.hookimpl
def playfield_sources():
    return [Dice]


@playfield.hookimpl
def playfield_featurizers():
    return [Faces]
