"""The archetype methods against published figures, SciPy, and the traps of count data."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls
from scipy.spatial import ConvexHull

import playfield
from playfield_plugins.methods.archetypes.coefficients import coefficients_on
from playfield_plugins.methods.archetypes.hulls import hull_candidates

METHODS = ["chnmf", "aa", "nmf", "cnmf", "kmeans"]


def fit(method, matrix, k, **params):
    return playfield.factorizer(method, k=k, **params).fit(matrix)


def reference(samples, name):
    raw = np.loadtxt(samples / f"reference/archetypes_{name}.csv", delimiter=",", skiprows=1)
    return raw, lambda rows: (rows - raw.mean(axis=0)) / raw.std(axis=0, ddof=1)


def counts(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    shapes = random.dirichlet(np.full(30, 0.2), 6)
    return random.poisson(random.dirichlet(np.full(6, 0.3), rows) @ shapes * random.lognormal(2, 1.3, (rows, 1)))


@pytest.mark.parametrize(
    ("k", "rss"), [(1, 0.075569637), (2, 0.047510401), (3, 0.007477), (4, 0.004826269), (5, 0.004739)]
)
@pytest.mark.parametrize("seed", range(4))
def test_aa_reaches_the_published_toy_figures(samples, k, rss, seed):
    raw, standardised = reference(samples, "toy")
    found = fit("aa", standardised(raw), k, seed=seed)
    reached = np.linalg.norm(standardised(raw) - found.coefficients @ found.basis, 2) / len(raw)
    assert reached == pytest.approx(rss, rel=1e-3) if k <= 3 else reached < rss


def test_coefficients_for_the_published_toy_archetypes(samples):
    raw, standardised = reference(samples, "toy")
    basis = standardised(np.array([(14.733401, 2.315634), (2.859105, 9.905305), (18.695236, 18.673817)]))
    residual = standardised(raw) - coefficients_on(basis, standardised(raw), True) @ basis
    assert np.sum(residual**2) == pytest.approx(6.0058, abs=1e-4)


def test_aa_beats_the_published_skeletal_archetypes(samples):
    raw, standardised = reference(samples, "skel")
    assert fit("aa", standardised(raw), 3).loss * np.sum(standardised(raw) ** 2) <= 1358.22


@pytest.mark.parametrize("selection", ["fitted", "published"])
def test_the_chnmf_authors_own_case(selection):
    found = fit("chnmf", np.array([[1, 0], [0, 1], [0, 0], [0.5, 0]]), 3, selection=selection)
    assert sorted(found.exemplars) == [0, 1, 2]
    np.testing.assert_allclose(found.coefficients[3][np.argsort(found.exemplars)], [0.5, 0, 0.5])


@settings(max_examples=80)
@given(seed=st.integers(0, 9999), k=st.integers(1, 14), width=st.integers(1, 9), whole=st.booleans())
def test_coefficients_are_optimal_even_for_dependent_archetypes(seed, k, width, whole):
    random = np.random.default_rng(seed)
    basis, rows = (3 * random.random((count, width)) for count in (k, 20))
    basis, rows = (basis.round(), rows.round()) if whole else (basis, rows)
    mix = coefficients_on(basis, rows, True)
    assert mix.min() >= 0
    np.testing.assert_allclose(mix.sum(axis=1), 1, atol=1e-12)
    slopes = (mix @ basis - rows) @ basis.T
    assert (np.sum(mix * slopes, axis=1) - slopes.min(axis=1)).max() < 1e-9  # no corner would help
    errors = np.linalg.norm(coefficients_on(basis, rows, False) @ basis - rows, axis=1)
    np.testing.assert_allclose(errors, [nnls(basis.T, row)[1] for row in rows], atol=1e-6)


@pytest.mark.parametrize("seed", [57, 749, 1021])
def test_rounding_errors_inside_a_flat_hull_bring_in_no_corner(seed):
    random = np.random.default_rng(seed)
    width = random.integers(3, 8)
    k = random.integers(width, 14)
    rows = random.multinomial(random.integers(10, 100, 300), random.dirichlet(np.full(width, 0.7), 300)).astype(float)
    rows /= rows.sum(axis=1, keepdims=True)
    mix = coefficients_on(rows[:k], rows, True)
    slopes = (mix @ rows[:k] - rows) @ rows[:k].T
    assert (np.sum(mix * slopes, axis=1) - slopes.min(axis=1)).max() < 1e-9


def test_chnmf_finds_the_few_corners_among_very_many_rows():
    random = np.random.default_rng(0)
    matrix = random.dirichlet(np.full(4, 5), 70_000) + random.normal(0, 0.01, (70_000, 4))
    matrix[[7, 33_000, 50_001, 69_999]] = np.eye(4)
    found = fit("chnmf", matrix.astype(np.float32), 4)
    assert sorted(found.exemplars) == [7, 33_000, 50_001, 69_999]
    residuals = matrix - found.coefficients @ found.basis
    assert found.loss == pytest.approx(np.sum(residuals**2) / np.sum(matrix**2), rel=1e-4)


def test_candidates_are_the_corners_that_qhull_finds():
    points = np.random.default_rng(0).standard_t(3, (30_000, 2)).round(1)
    found = points[hull_candidates(points, 10)[0]]
    assert sorted(map(tuple, found)) == sorted(map(tuple, points[ConvexHull(points).vertices]))


def test_chnmf_picks_real_rows_and_beats_the_published_steps():
    matrix = np.log1p(counts())
    fitted, published = (fit("chnmf", matrix, 6, selection=selection) for selection in ("fitted", "published"))
    np.testing.assert_array_equal(fitted.basis, matrix[fitted.exemplars])
    assert fit("aa", matrix, 6).loss < fitted.loss < published.loss
    assert fitted.values["dimensions"] == 10


def test_chnmf_finds_a_kind_that_lies_inside_every_hull():
    corners = np.array([[0, 0, 0], [10, 0, 0], [0, 10, 0], [10, 10, 0], [5, -0.01, 0], [-0.01, 5, 0], [5, 5, 2]])
    matrix = corners.repeat([50, 50, 50, 50, 1, 1, 20], axis=0)
    assert matrix[hull_candidates(matrix, 10)[0], 2].max() == 0
    assert sorted(fit("chnmf", matrix, 5).basis.tolist()) == sorted(corners[[0, 1, 2, 3, 6]].tolist())


@pytest.mark.parametrize("turned", [False, True])
def test_chnmf_finds_the_small_rows_amid_large_ones_of_several_kinds(turned):
    random = np.random.default_rng(0)
    kinds = np.eye(6).repeat(5, axis=1)[random.integers(6, size=3000)]
    matrix = random.poisson(kinds * random.lognormal(1, 1, (3000, 1)).clip(max=60)).astype(float)
    matrix = matrix @ np.linalg.qr(random.normal(size=(30, 30)))[0] if turned else matrix
    assert np.linalg.norm(matrix[hull_candidates(matrix, 4)[0]], axis=1).min() > 20
    assert fit("chnmf", matrix, 5, max_dimensions=4).loss < 1.2 * fit("aa", matrix, 5).loss


def test_one_outlier_still_leaves_a_plane():
    assert fit("chnmf", np.vstack([counts(300), np.full(30, 1e6)]), 4).values["dimensions"] == 2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "matrix",
    [np.tile([[1.0, 2, 3], [3, 0, 1]], (40, 1)), np.ones((9, 4)), np.zeros((5, 3)), np.array([[2.0, 5]])],
    ids=["two rows", "one row", "zeros", "single"],
)
def test_fewer_distinct_rows_than_k_are_fitted_exactly(method, matrix):
    found = fit(method, matrix, 4)
    assert found.coefficients.shape == (len(matrix), 4)
    np.testing.assert_allclose(found.coefficients @ found.basis, matrix, atol=1e-3)


@pytest.mark.parametrize("method", ["chnmf", "aa"])
def test_points_on_a_line(method):
    assert fit(method, np.outer(np.arange(3000) % 50, [1, 2, 3]), 3).loss < 1e-12


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [1, 5])
def test_the_loss_is_true_and_the_basis_applies_to_new_rows(method, k):
    matrix, factorizer = counts(12_000 if method == "aa" else 800), playfield.factorizer(method, k=k)
    found = factorizer.fit(matrix)
    assert found.loss == pytest.approx(np.sum((matrix - found.coefficients @ found.basis) ** 2) / np.sum(matrix**2))
    np.testing.assert_allclose(factorizer.apply(found, matrix[:50]), found.coefficients[:50], atol=1e-9)
    assert found.basis.min() >= -1e-9
    with pytest.raises(playfield.InputError, match="30 columns"):
        factorizer.apply(found, matrix[:, :5])
