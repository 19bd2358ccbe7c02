"""Models V ≈ H Z of a table V, after Thurau and Bauckhage (2010): H are the coefficients, Z is the basis."""

from typing import ClassVar, Literal

from pydantic import Field

from playfield import Factorization, Factorizer, Features, hookimpl
from playfield_plugins.numerics.arrays import Floats, Matrix, checked_rows


class _BasisModel(Factorizer):
    takes = "histograms"
    promises: ClassVar[frozenset[str]] = frozenset({"sums_to_one"})

    def apply(self, fit: Factorization, rows: Matrix) -> Floats:
        from playfield_plugins.methods.archetypes.coefficients import coefficients_on

        assert fit.basis is not None
        return coefficients_on(fit.basis, checked_rows(rows, fit.basis), "sums_to_one" in self.promises)


class _Iterative(_BasisModel):
    class Params(Factorizer.Params):
        starts: int = Field(
            default=4, ge=1, description="How many starts to try; up to six times as many on small data."
        )
        max_iterations: int = Field(default=300, ge=1, description="The most iterations.")
        tolerance: float | None = Field(
            default=None,
            ge=0,
            description="Stop when the loss falls by a smaller share; else 0.0001, rising to 0.001 at 10,000 rows.",
        )

    params: Params


class ConvexHullNmf(_BasisModel):
    """Convex-hull NMF: the archetypes are real rows, chosen among the corners of the data's hull."""

    name = "chnmf"
    version = "3"
    method = (
        "Convex-hull NMF chose k = {k} rows as archetypes ({selection} selection, at most {max_dimensions} "
        "principal axes, seed {seed}), with exact coefficients on the simplex."
    )

    class Params(Factorizer.Params):
        selection: Literal["fitted", "published"] = Field(
            default="fitted", description="fitted: the corners that fit all rows best. published: the paper's steps."
        )
        max_dimensions: int = Field(default=10, ge=2, le=100, description="The most principal axes to take hulls in.")
        starts: int = Field(
            default=8, ge=1, description="How many starts to try; up to three times as many on small data."
        )

    params: Params

    def factorize(self, features: Features) -> Factorization:
        from playfield_plugins.methods.archetypes.chnmf import fit_chnmf

        return fit_chnmf(features.dense(), **self.params.model_dump())


class ArchetypalAnalysis(_Iterative):
    """Archetypal analysis: the archetypes are mixtures of rows, and every row is a mixture of archetypes."""

    name = "aa"
    version = "2"
    cites = ("Adele Cutler and Leo Breiman (1994). Archetypal Analysis. Technometrics 36(4), 338-347.",)
    method = "Archetypal analysis found k = {k} archetypes ({starts} or more starts, seed {seed})."

    def factorize(self, features: Features) -> Factorization:
        from playfield_plugins.methods.archetypes.convex import fit_convex

        return fit_convex(features.dense(), self.name, on_simplex=True, **self.params.model_dump())


class ConvexNmf(_Iterative):
    """Convex NMF: the basis rows are mixtures of rows, and the coefficients are merely non-negative."""

    name = "cnmf"
    version = "2"
    method = "Convex NMF found k = {k} components ({starts} or more starts, seed {seed})."
    promises = frozenset({"non_negative"})

    def factorize(self, features: Features) -> Factorization:
        from playfield_plugins.methods.archetypes.convex import fit_convex

        return fit_convex(features.dense(), self.name, on_simplex=False, **self.params.model_dump())


class Nmf(_BasisModel):
    """Non-negative matrix factorisation: the basis rows are parts that add up, not typical rows."""

    name = "nmf"
    version = "2"
    method = "NMF found k = {k} components (seed {seed})."
    promises = frozenset({"non_negative"})

    class Params(Factorizer.Params):
        max_iterations: int = Field(default=1000, ge=1, description="The most iterations.")

    params: Params

    def factorize(self, features: Features) -> Factorization:
        from playfield_plugins.methods.archetypes.nmf import fit_nmf

        return fit_nmf(features.dense(), **self.params.model_dump())


@hookimpl
def playfield_factorizers() -> list[type[Factorizer]]:
    return [ConvexHullNmf, ArchetypalAnalysis, ConvexNmf, Nmf]
