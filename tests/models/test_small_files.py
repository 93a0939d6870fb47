"""A model file's size follows what its arrays hold, and they come back bit for bit."""

import gzip
import io
import json
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from test_model_file import rewrite

from maxmargin import LinearSVM, LogisticRegression, Perceptron, load, save
from maxmargin._models.model_file import archive, runs

WIDTH = 1 << 20
RANDOM = np.random.default_rng(0)
NARROW = sparse.random_array((400, 120), density=0.1, format="csr", rng=RANDOM)
PLACES = np.sort(RANDOM.choice(WIDTH, 120, replace=False))
WIDE = sparse.csr_array((NARROW.data, PLACES[NARROW.indices], NARROW.indptr), (400, WIDTH))
SCORES = NARROW @ RANDOM.normal(size=(120, 3))
TARGETS = {"two": SCORES[:, 0] > 0, "three": SCORES.argmax(axis=1), "labels": 1 * (SCORES > 0)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def lasso(path):
    model = LogisticRegression().fit(NARROW, TARGETS["two"])
    model.coef_ = np.where(np.arange(1000) % 100, 0.0, 1.5)[np.newaxis]
    model.n_features_in_ = 1000
    save(model, path)
    return model


def assert_same_bits(found, wanted):
    assert (type(found), found.dtype, found.shape) == (np.ndarray, wanted.dtype, wanted.shape)
    assert found.tobytes() == wanted.tobytes()


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("estimator", [LogisticRegression, LinearSVM])
def test_a_wide_model_with_few_weights_is_small(estimator, target, path):
    model = estimator().fit(WIDE, TARGETS[target])
    save(model, path)
    assert np.count_nonzero(model.coef_) >= 100
    assert path.stat().st_size < 20_000
    loaded, first = load(path), path.read_bytes()
    assert_same_bits(loaded.coef_, model.coef_)
    if estimator is LinearSVM:
        assert_same_bits(loaded.support_, model.support_)
        assert not (sparse.csr_array(loaded.dual_coef_) != sparse.csr_array(model.dual_coef_)).nnz
    save(loaded, path)
    assert path.read_bytes() == first


def test_priors_settings_and_latest_weights_are_small_too(path):
    y, factors = TARGETS["two"], np.ones(WIDTH)
    factors[PLACES[:5]] = 2.0
    prior = LogisticRegression().fit(WIDE, y)
    save(LogisticRegression(penalty_factor=factors).fit(WIDE, y, prior=prior), path)
    assert path.stat().st_size < 10_000
    assert_same_bits(load(path).penalty_factor, factors)

    walker = Perceptron(average=True).partial_fit(WIDE, y, classes=[False, True])
    save(walker, path)
    assert path.stat().st_size < 10_000
    assert_same_bits(load(path).partial_fit(WIDE, y).coef_, walker.partial_fit(WIDE, y).coef_)


def test_an_svm_can_be_saved_without_its_dual_point(path):
    model = LinearSVM().fit(NARROW, TARGETS["two"])
    del model.support_, model.dual_coef_
    save(model, path)
    assert not hasattr(load(path), "dual_coef_")
    assert_array_equal(load(path).predict(NARROW), model.predict(NARROW))


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", ">i4", "i8", "u8", "f2", "f4", ">f8"])
@pytest.mark.parametrize(
    "arranged",
    [np.asarray, np.asfortranarray, np.ravel, lambda a: a[::-1, 1::2], lambda a: a.T[1:]],
)
def test_any_bits_come_back(dtype, arranged, monkeypatch):
    monkeypatch.setattr(runs, "_BLOCK", 37)
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)
    palette = np.frombuffer(rng.bytes(6 * dtype.itemsize), dtype).copy()
    if dtype.kind == "f":
        palette[:4] = 0.0, -0.0, np.nan, -np.nan
    elif dtype.kind in "iu":
        palette[:3] = 0, np.iinfo(dtype).min, np.iinfo(dtype).max
    choices = np.repeat(rng.integers(6, size=600), rng.choice([1, 2, 90], size=600))[:600]
    array, member = arranged(palette[choices].reshape(20, 30)), io.BytesIO()
    runs.write_runs(member, array)
    found = runs.read_runs(io.BytesIO(member.getvalue()), runs.Form.of(array))
    assert_same_bits(found, array)
    assert np.isfortran(found) == np.isfortran(array)
    assert found.flags.writeable


def test_floats_that_all_differ_stay_plain(path):
    save(LogisticRegression().fit(RANDOM.normal(size=(20, 500)), np.arange(20) % 2), path)
    assert not any(name.endswith(".gz") for name in zipfile.ZipFile(path).namelist())


def test_damage_to_packed_weights_is_refused_or_harmless(lasso, path):
    whole = path.read_bytes()
    start = whole.index(b"\x1f\x8b")
    for at in range(start - 60, start + 100):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x11]) + whole[at + 1 :])
        with suppress(ValueError):
            assert_same_bits(load(path).coef_, lasso.coef_)


def block(n_runs, lengths, values):
    planes = np.array(lengths, "<u4").view("u1").reshape(-1, 4).T
    return n_runs.to_bytes(4, "little") + planes.tobytes() + np.array(values, "<f8").tobytes()


def test_runs_are_read_as_described(lasso, path):
    rewrite(path, members={"1.npy.runs.gz": gzip.compress(block(3, [300, 1, 699], [0, 2.5, 0]))})
    assert_array_equal(load(path).coef_, 2.5 * np.eye(1, lasso.n_features_in_, 300))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (block(2, [999, 2], [0, 1]), "do not add up"),
        (block(2, [998, 1], [0, 1]), "do not add up"),
        (block(2, [2**32 - 1, 1001], [0, 1]), "do not add up"),
        (block(0, [], []), "do not add up"),
        (block(2**32 - 1, [1000], [0]), "more runs than entries"),
        (block(2, [999, 1], [0]), "shorter"),
        (block(1, [1000], [0, 0]), "longer"),
        (block(2, [999, 1], [0, np.nan]), "coef_ does not fit"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
@pytest.mark.usefixtures("lasso")
def test_wrong_runs_are_refused(content, message, path):
    rewrite(path, members={"1.npy.runs.gz": gzip.compress(content)})
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        load(path)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (["<f8", [1, 2**31 + 1], "C"], "passes the limit of 16 GiB"),
        (["<f8", [2**32, 2**32], "C"], "passes the limit of 16 GiB"),
        (["<f8", [-1, -1000], "C"], "no valid type or shape"),
        (["<f8", [1, 1e3], "C"], "no valid type or shape"),
        (["|O", [1, 1000], "C"], "no valid type or shape"),
        (["<U1000000", [1, 1000], "C"], "no valid type or shape"),
        (["<f8", [1, 1000], "K"], "no valid type or shape"),
        (["<f8", [1, 1001], "C"], "do not add up"),
        (["<f8", [2, 500], "C"], "coef_ does not fit"),
    ],
)
@pytest.mark.usefixtures("lasso")
def test_a_wrong_form_is_refused_in_little_memory(form, message, path):
    rewrite(path, lambda header: header["packed"].update({"1.npy": form}))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            load(path)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("entries", "classes", "message"),
    [
        (2**30, {"array": ["0.npy"]}, "more entries than"),
        (2**30, {"array": ["9.npy"]}, "more entries than"),
        (2**16, {"objects": ["O", [{"array": ["9.npy"]}] * 100]}, "used twice"),
        (2**16, {"tuple": {"array": ["9.npy"]}}, "no list of parts"),
        (2**16, {"dict": [{"array": ["9.npy"]}]}, "unknown kind"),
    ],
)
@pytest.mark.usefixtures("lasso")
def test_a_few_bytes_do_not_become_many_values(entries, classes, message, path):
    def edit(header):
        header["packed"]["9.npy"] = ["<f8", [entries], "C"]
        header["state"]["classes_"] = classes

    rewrite(path, edit, {"9.npy.runs.gz": gzip.compress(block(1, [2**16], [0]))})
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"damaged.*{message}"):
            load(path)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()


def test_past_the_limit_on_entries_only_weights_are_packed(path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_PACKED_ENTRIES", 10)
    y = TARGETS["two"]
    svm = LinearSVM().fit(WIDE, y, prior=LinearSVM().fit(WIDE, y))
    for model in Perceptron(average=True).partial_fit(WIDE, y, classes=[False, True]), svm:
        save(model, path)
        assert path.stat().st_size < 20_000
        assert sum(name.endswith(".gz") for name in zipfile.ZipFile(path).namelist()) == 2
    assert_same_bits(load(path).support_, svm.support_)


def test_the_limit_counts_the_arrays_unpacked(lasso, path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", lasso.coef_.nbytes)
    assert path.stat().st_size < archive.MAX_BYTES
    with pytest.raises(ValueError, match="passes the limit"):
        load(path)
    with pytest.raises(ValueError, match="would pass the limit"):
        save(lasso, path)


@pytest.mark.usefixtures("lasso")
def test_an_older_reader_gets_as_far_as_the_version(path):
    """It calls a compressed member damage, before it can say to upgrade."""
    with zipfile.ZipFile(path) as members:
        assert json.loads(members.read("model.json"))["packed"]
        assert {each.compress_type for each in members.infolist()} == {zipfile.ZIP_STORED}
