"""The algorithms beside their peers and textbook forms, on one thread."""

import time
import warnings

import numpy as np

import inputs
import playfield
import textbook
from harness import SAMPLES, Measured, measure, row, silenced
from playfield_plugins.formats.quake3.decoder import decode
from playfield_plugins.formats.quake3.protocols import protocol_by_name
from playfield_plugins.methods.archetypes.coefficients import coefficients_on
from playfield_plugins.numerics.centres import fit_centres, nearest

SEEDS = (0, 1, 2)


def compare(work: str, ours: Measured, peer: str, theirs: Measured, quality: str) -> None:
    scores = f"{quality} {np.mean(ours.results):.4g} against {np.mean(theirs.results):.4g}"
    row(work, ours, f"{peer}: {theirs}", f"{theirs.seconds / ours.seconds:.3g} times faster", scores)


def fitted(method: str, matrix: np.ndarray, power: float, **params: object) -> Measured:
    return measure(lambda seed: playfield.factorizer(method, seed=seed, **params).fit(matrix).loss ** power, SEEDS)


def some_guilds(count: int) -> np.ndarray:
    return inputs.guild_counts()[np.random.default_rng(99).permutation(len(inputs.guild_counts()))[:count]]


def aa() -> None:
    import spams

    counts = some_guilds(10_000)
    for name, rows in (("counts", counts), ("log counts", np.log1p(counts))):
        matrix = rows / np.linalg.norm(rows, axis=1).max()  # SPAMS has absolute tolerances, and stalls on large values
        started = time.process_time()
        with silenced():  # it takes no seed
            basis, mix, _ = spams.archetypalAnalysis(matrix.T, p=8, returnAB=True, numThreads=1)
        seconds = time.process_time() - started
        theirs = Measured(seconds, 0, [np.linalg.norm(matrix.T - basis @ mix.toarray()) / np.linalg.norm(matrix)])
        playfield.factorizer("aa", k=8).fit(matrix)  # loads the compiled code
        started = time.process_time()
        errors = [playfield.factorizer("aa", k=8, seed=seed).fit(matrix).loss ** 0.5 for seed in range(10)]
        ours = Measured((time.process_time() - started) / len(errors), 0, errors)
        compare(f"`aa`, 10,000 by 80 {name}", ours, "SPAMS", theirs, f"error at most {max(errors):.4g}, on average")


def large() -> None:
    matrix, part = inputs.guild_counts(), some_guilds(100_000)
    theirs = measure(lambda seed: textbook.chnmf(part, 8, seed), SEEDS[:2], False)
    published = fitted("chnmf", matrix, 0.5, k=8, selection="published").results
    theirs = Measured(theirs.seconds * len(matrix) / len(part), theirs.megabytes, published)
    for method in ("aa", "chnmf"):
        ours = fitted(method, matrix, 0.5, k=8)
        compare(f"`{method}`, 1.4 million by 80", ours, "textbook CH-NMF, scaled up from 100,000 rows", theirs, "error")


def coefficients() -> None:
    import spams

    matrix = some_guilds(200_000)
    bases = [playfield.factorizer("aa", k=8, seed=seed).fit(matrix).basis for seed in SEEDS]
    ours = measure(lambda basis: coefficients_on(basis, matrix, True), bases)
    theirs = measure(lambda basis: spams.decompSimplex(matrix.T, basis.T, numThreads=1).T, bases)
    for found in (ours, theirs):
        found.results[:] = [
            np.sum((mix @ basis - matrix) ** 2) for mix, basis in zip(found.results, bases, strict=True)
        ]
    compare("Simplex coefficients, 200,000 rows", ours, "SPAMS", theirs, "objective")


def desicom() -> None:
    for kind in ("temporal", "spatial"):
        matrix = inputs.similarity(kind)
        dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        theirs = measure(lambda seed, dense=dense: textbook.desicom(dense, 5, seed), SEEDS, False)
        compare(f"`desicom`, 250 waypoints, {kind}", fitted("desicom", matrix, 1), "textbook", theirs, "loss")


def dedicom() -> None:
    matrix = inputs.similarity("temporal", 2000, slice(None))
    dense = matrix.toarray()
    theirs = measure(lambda seed: textbook.dedicom(dense, 5, seed), SEEDS, False)
    compare("`dedicom`, 2,000 waypoints", fitted("dedicom", matrix, 1), "textbook", theirs, "loss")


def waypoints() -> None:
    from sklearn.cluster import KMeans

    points = inputs.million_positions()
    weights = np.ones(len(points))
    ours = measure(lambda seed: fit_centres(points, weights, 250, seed), SEEDS)
    ours.results[:] = [np.sum((points - centres[nearest(points, centres)]) ** 2) for centres in ours.results]
    theirs = measure(lambda seed: KMeans(250, random_state=seed).fit(points).inertia_, SEEDS[:2], False)
    compare("Waypoints, 1 million samples", ours, "scikit-learn", theirs, "inertia")


def decoding() -> None:
    files = [path for path in sorted(SAMPLES.glob("quake/*")) if protocol_by_name(path.name)]
    demos = [(path.read_bytes(), protocol_by_name(path.name)) for path in files]
    alone = measure(lambda _: sum(len(decode(*demo).players) for demo in demos), range(3))
    with warnings.catch_warnings(action="ignore"):
        read = measure(lambda _: len(playfield.read(files)), range(3))
    speed = sum(len(data) for data, _ in demos) / 1e6 / alone.seconds
    beside, ratio = f"our decoder alone: {alone}, {speed:.0f} MB/s", f"{alone.seconds / read.seconds:.2f} of its speed"
    row(f"`playfield.read`, {len(demos)} Quake demos", read, beside, ratio, f"{read.results[0]:,} samples")


BENCHMARKS = [aa, large, coefficients, desicom, dedicom, waypoints, decoding]
