"""`playfield archetypes TABLE`."""

from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from scipy.spatial.distance import cdist

import playfield
from playfield import InputError
from playfield.plugin.catalog import installed
from playfield_plugins.tabular.archetypes import trust
from playfield_plugins.tabular.archetypes.clouds import separation
from playfield_plugins.tabular.archetypes.model import TableModel
from support.browser import PHONE, assert_all_drawn
from support.studies import run_study
from support.tables import corners, mixtures, study_of, written

NAMES = [f"<b>Ann</b> {number}" for number in range(200)]


class Found:
    def __init__(self, registry, run):
        self.registry, self.run = registry, run
        self.findings = self.table("findings").to_pylist()
        self.text = " ".join([row["sentence"] for row in self.findings] + list(registry.run(run).warnings))
        archetypes = self.table("archetypes")
        self.bins = list(dict.fromkeys(archetypes["bin"].to_pylist()))
        self.archetypes = archetypes["value"].to_numpy().reshape(-1, len(self.bins))

    def table(self, name):
        return self.registry.table(self.run, name)

    def claim(self, topic):
        (row,) = (row for row in self.findings if row["topic"] == topic)
        return row

    def fitted(self):
        coefficients = self.table("coefficients")
        mix = np.column_stack([coefficients[f"archetype_{n + 1}"] for n in range(len(self.archetypes))])
        return mix @ self.archetypes


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Resampling takes most of a run's time, so it is done only for a report, or on request."""
    folder = tmp_path_factory.mktemp("tables")

    def run(files, resampled=False, **options):
        options["settings"] = {"resamples": 5} | options.get("settings", {})
        if not {"method", "from_run"} & {*options}:
            options["settings"]["starts"] = 1
        if resampled or options.get("report"):
            return Found(*run_study("archetypes", files, folder / "whole.db", **options))
        with mock.patch.object(trust, "assess", return_value=playfield.Result()):
            return Found(*run_study("archetypes", files, folder / "quick.db", **options))

    return run


@pytest.fixture
def matrix():
    return mixtures(np.random.default_rng(0), 200, 5, k=3)


def standardised_residual(found, path):
    rows = np.column_stack(pyarrow.csv.read_csv(path).columns)
    return (found.fitted() - rows) / rows.std(axis=0, ddof=1), rows.std(axis=0, ddof=1)


def test_the_published_toy_figures(study, samples):
    path = samples / "reference" / "archetypes_toy.csv"
    found = study(path)
    residual, deviations = standardised_residual(found, path)
    published = np.array([[14.733401, 2.315634], [2.859105, 9.905305], [18.695236, 18.673817]])
    assert found.bins == ["x", "y"]
    assert len(found.archetypes) == 3
    assert cdist(published / deviations, found.archetypes / deviations).min(axis=1).max() < 0.2
    assert np.linalg.norm(residual, 2) / 250 == pytest.approx(0.007269673, rel=0.05)
    assert (residual**2).sum() < 6.0058


def test_the_published_skeletons_are_fitted_no_worse(study, samples):
    path = samples / "reference" / "archetypes_skel.csv"
    assert (standardised_residual(study(path, k=3), path)[0] ** 2).sum() < 1358.22


def test_planted_kinds_are_found_in_their_own_units(study, tmp_path):
    units = np.array([1, 1000, 0.01, 5, 1, 1])
    found = study(written(tmp_path / "a.csv", mixtures(np.random.default_rng(1), 500, 6) * units + 50), resampled=True)
    assert len(found.archetypes) == 4
    assert cdist(corners(4, 6), (found.archetypes - 50) / units).min(axis=1).max() < 1
    assert found.claim("archetype")["supported"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("repeated_players", {"compare": "group"}),
        ("heavy_tails", {}),
        ("duplicated_rows", {}),
        ("gaps_by_group", {"k": 4, "compare": "platform"}),
    ],
)
def test_one_awkward_cloud_bears_out_no_claim(study, samples, name, options):
    found = study(samples / f"cases/claims/{name}.csv.gz", resampled=True, **options)
    for topic in ["archetype", "difference"][: 1 + ("compare" in options)]:
        assert found.claim(topic)["supported"] is False
        assert found.claim(topic)["test"]


def test_no_archetype_is_made_of_filled_values(study, samples):
    found = study(samples / "cases/claims/gaps.csv.gz", k=4)
    kills, _, damage = found.archetypes.T
    assert damage[kills.argmax()] > 115
    assert damage[kills.argmin()] < 85


def test_kinds_behind_a_skewed_amount_of_play_are_found(study, samples):
    found = study(samples / "cases/claims/skewed_kinds.csv.gz")
    assert len(found.archetypes) == 5
    assert "Took logarithms" in found.text
    idle, *kinds = found.archetypes
    assert idle.max() < 0.2
    assert sorted(kind.argmax() // 2 for kind in kinds) == [0, 1, 2, 3]  # each has two columns of its own
    assert np.max(kinds) > 15


def test_a_logarithm_is_undone_exactly_and_can_be_declined():
    matrix = np.random.default_rng(0).lognormal(size=(100, 2)) + 50
    logged = study_of(matrix, 1, "kmeans")
    scale = TableModel(logged).scales[0]
    assert scale.knee
    assert scale.from_matrix(logged.features.matrix[:, 0]) == pytest.approx(matrix[:, 0])
    assert scale.from_matrix(scale.to_matrix(np.array([-5.0]))) == pytest.approx([-5])
    assert not TableModel(study_of(matrix, 1, "kmeans", {"skewed": "keep"})).scales[0].knee


def test_copies_are_one_unit_but_rows_that_agree_naturally_are_not(matrix):
    def units(rows):
        return len(np.unique(study_of(rows, 1, "kmeans").features.arrays["unit"]))

    assert units(np.vstack([matrix, matrix[:50]])) == 200
    assert units(np.vstack([matrix, np.zeros((50, 5))])) == 250
    assert units((matrix > 0) * 1.0 + np.eye(200, 5)) == 200


def test_kinds_that_differ_in_one_column_are_distinct():
    random = np.random.default_rng(4)
    rows = random.standard_normal((400, 3)) + np.outer(random.integers(2, size=400), [8, 0, 0])
    assert separation(rows / rows.std(axis=0), 2, "row", seed=0).holds


def test_groups_differ_only_where_planted(study, tmp_path, matrix):
    leads = cdist(matrix, corners(3, 5)).argmin(axis=1) == 0
    path = written(tmp_path / "a.csv", matrix, build=np.where(leads, 2, 1), coin=["heads", "tails"] * 100)
    planted = study(path, k=3, compare="Build")
    assert planted.claim("difference")["supported"]
    assert "build" not in planted.bins
    assert not study(path, k=3, compare="coin").claim("difference")["supported"]
    assert "no test" in study(path, k=3, compare="m0").claim("difference")["sentence"]


def test_a_players_many_rows_are_one_piece_of_evidence(study, tmp_path, matrix):
    person = np.arange(200) // 10
    rows = matrix[person] + np.random.default_rng(5).normal(0, 0.05, matrix.shape)
    path = written(tmp_path / "a.csv", rows, who=person, side=person % 2)
    assert study(path, k=3, id="who", compare="side").table("group_shares")["rows"].to_pylist() == [10] * 6


def test_only_measures_are_features(study, tmp_path, matrix):
    others = {"nick": NAMES, "accountId": np.arange(200) * 7, "n": np.arange(200), "season": [3] * 200}
    others |= {"level": matrix[:, 0] ** 2, "time": matrix[:, 1] ** 2, "class": ["mage", "monk"] * 100}
    others["joined"] = 45_361 + np.arange(200) % 30
    path = written(tmp_path / "a.csv", matrix[:, :2], **others)
    found = study(path, k=3)
    assert found.bins == ["level", "time", "m0", "m1"]
    assert "accountId and n (identifiers); class (not numbers); season (constant); joined (dates)" in found.text
    assert found.table("coefficients")["nick"].to_pylist() == NAMES
    assert study(path, k=2, columns="M1, n").bins == ["m1", "n"]


def test_gaps_and_outliers_are_dealt_with_and_told(study, tmp_path, matrix):
    cells = matrix.astype(str)
    cells[:4, 0], cells[9, 1] = ["", "NA", " n/a ", "oops"], "999999"
    path = written(tmp_path / "a.csv", cells)
    found = study(path, k=3)
    assert len(found.table("coefficients")) == 200
    assert cdist(corners(3, 5), found.archetypes).min(axis=1).max() < 1
    for told in ("Filled 4 missing values in m0", "1 outlier in m1", "'oops' on line 5"):
        assert told in found.text
    assert study(path, k=4, settings={"outliers": "keep"}).archetypes.max() > 900_000


def test_the_way_a_table_is_saved_changes_nothing(study, tmp_path, matrix):
    matrix = matrix[:60].round(2)
    clean = study(written(tmp_path / "a.csv", matrix), k=3)
    lines = [";".join(f"{value} %".replace(".", ",") for value in row) for row in matrix]
    (tmp_path / "b.txt").write_text("\r\n".join(["Season 3", "", "m0;m1;m2;m3;m4", *lines, ";;;;"]), "utf-16")
    pq.write_table(pyarrow.csv.read_csv(tmp_path / "a.csv"), tmp_path / "c.parquet")
    for name in ("b.txt", "c.parquet"):
        assert study(tmp_path / name, k=3).archetypes == pytest.approx(clean.archetypes)


def test_a_large_table_loses_no_digit_that_matters(study, tmp_path, matrix, monkeypatch):
    columns = {"key": 2**60 + np.arange(200) * 4096, "when": 1.7e9 + matrix[:, 0], "huge": 1e60 * matrix[:, 1]}
    cells = matrix.astype(str)
    cells[150, 2], cells[170, 3] = "NA", "1e90"
    whole = study(written(tmp_path / "a.csv", cells, **columns), k=3)
    for name, value in (("_MANY_CELLS", 100), ("_BATCH_ROWS", 64)):
        monkeypatch.setattr(f"playfield_plugins.tabular.archetypes.reading.{name}", value)
    found = study(written(tmp_path / "b.csv", cells, **columns), k=3)
    assert found.bins == whole.bins == ["when", "huge", "m0", "m1", "m2", "m3", "m4"]
    assert "1 missing value in m2" in found.text
    assert "1 outlier in m3" in found.text
    assert (np.abs(found.archetypes - whole.archetypes) / np.ptp(whole.archetypes, axis=0)).max() < 1e-3


def test_the_order_of_files_changes_nothing(study, tmp_path, matrix):
    files = [written(tmp_path / "a.csv", matrix[:30]), written(tmp_path / "b.csv", matrix[30:60])]
    assert study(files, k=3).table("coefficients") == study(files[::-1], k=3).table("coefficients")


def test_a_stored_run_is_applied_with_its_own_scale_and_numbers(study, tmp_path, matrix):
    first = study(written(tmp_path / "a.csv", matrix), k=3)
    some = np.flatnonzero(first.table("coefficients")["archetype"].to_numpy() == 3)
    pq.write_table(pa.table({f"M{i}": matrix[some, i] for i in (4, 3, 2, 1, 0)}), tmp_path / "b.parquet")
    second = study(tmp_path / "b.parquet", from_run=first.run)
    assert second.archetypes == pytest.approx(first.archetypes)
    assert second.fitted() == pytest.approx(first.fitted()[some])
    with pytest.raises(InputError, match="need 'm4'"):
        study(written(tmp_path / "c.csv", matrix[:, :4]), from_run=first.run)


@pytest.mark.parametrize("method", ["chnmf", "kmeans", "nmf", "cnmf"])
def test_every_method_describes_the_table(study, tmp_path, matrix, method):
    found = study(written(tmp_path / "a.csv", matrix + 20), k=3, method=method)
    assert found.table("archetype_summary")["share"].to_numpy().sum() == pytest.approx(1)
    assert found.archetypes.max() == pytest.approx(corners(3, 5).max() + 20, rel=1 if method == "nmf" else 0.15)


def test_anonymising_hides_the_identifier_and_keeps_no_other_text(study, tmp_path, matrix):
    path = written(tmp_path / "Ann.csv", matrix, who=NAMES, mail=NAMES, clan=["Ann's", "Anne's"] * 100)
    found = study(path, k=3, id="who", compare="clan", outcome="clan", anonymise=True, report=True)
    assert "anne" not in str(found.registry.steps(found.run)).lower()
    assert len(set(found.table("coefficients")["who"].to_pylist())) == 200
    assert not [name for name in found.registry.tables(found.run) if "Ann" in str(found.table(name).to_pydict())]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,b\n", {}, "no rows|two columns|at least 5 rows"),
        ("1.5,2.5\n" * 9, {}, "no header"),
        ("a,b\n" + "x,1\n" * 9, {}, "two columns of numbers, but it has only 'b'"),
        ("a,b\n" + "1,1\n" * 9, {}, r"a and b \(constant\)"),
        ("a,b\n1,2\n2,1\n", {}, "at least 5 rows"),
        ("a,a,b\n1,2,3\n", {}, "two columns named 'a'"),
        ("a,b\n1,2\n", {"id": "c"}, "no column 'c'. Its columns are 'a' and 'b'"),
        ("a,b\nx,2\n", {"columns": "a,b"}, "'a' does not hold numbers"),
        ("a,b\n" + "1,2\n3,1\n" * 3, {"k": 9}, "6 rows cannot have 9"),
        ("a," * 3000 + "b\n", {}, "the most is 2,000"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_refusals_name_the_cause(study, tmp_path, text, options, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        study(tmp_path / "a.csv", resampled=True, **options)


def test_other_commands_do_not_take_any_table(tmp_path, matrix):
    with pytest.raises(InputError, match="no column was recognised"):
        playfield.read(written(tmp_path / "a.csv", matrix))


def test_the_analyses_and_sections_conform(tmp_path, matrix):
    path = written(tmp_path / "a.csv", matrix[:20], player=NAMES[:20], side=["a", "b"] * 10)
    using = [installed().create("workflow", "archetypes", k=2, method="kmeans", compare="side", outcome="m0")]
    for plugin in [*installed().all("analysis"), *installed().all("section")]:
        if ".tabular.archetypes" in plugin.__module__:
            playfield.check_plugin(plugin(), path, using=using)


def test_the_report_is_drawn_and_keeps_text_as_text(study, browser, tmp_path, matrix):
    others = {"name": NAMES, "<i>side": ["<u>a", "b"] * 100, "<i>score": matrix[:, 0] ** 2}
    path = written(tmp_path / "a.csv", matrix, **others)
    found = study(path, k=3, compare="<i>side", outcome="<i>score", report=True)
    with browser.open(found.registry.run(found.run).report, PHONE, webgl=False) as page:
        assert_all_drawn(page)
        assert page.locator(".figure").count() == 7
        assert "Nearest: <b>Ann</b>" in page.inner_text("body")
        assert page.locator("section i, section u").count() == 0


def test_no_other_studys_section_is_tried_on_a_table(tmp_path, registry):
    rows = np.random.default_rng(0).random((30, 3))
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",", header="a,b,c", comments="")
    stored, run = run_study("archetypes", tmp_path / "a.csv", registry, report=True, k=2, method="kmeans")
    assert [warning for warning in stored.run(run).warnings if "report section" in warning] == []


def test_a_column_that_one_row_alone_fills_takes_no_archetype(study, tmp_path, matrix):
    spend = np.where(np.arange(len(matrix)) == 3, 500, 0)
    found = study(written(tmp_path / "a.csv", np.column_stack([matrix, spend])), k=3)
    assert "m5 (the same in all but a few rows)" in found.text
    assert cdist(corners(3, 5), found.archetypes).min(axis=1).max() < 1


@pytest.mark.parametrize("heading", ["archetype", "Region", "cluster"])
def test_the_number_of_a_kind_is_no_measure(study, tmp_path, matrix, heading):
    path = written(tmp_path / "a.csv", matrix, **{heading: np.arange(len(matrix)) % 4 + 1})
    assert study(path, k=3).bins == ["m0", "m1", "m2", "m3", "m4"]
