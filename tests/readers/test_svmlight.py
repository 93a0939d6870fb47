import bz2
import gzip
import io
import lzma
import re
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.datasets import load_svmlight_file

from maxmargin import load_svmlight
from maxmargin._readers.svmlight import reader as svmlight

pytestmark = pytest.mark.usefixtures("either_scanner")

PLAIN = b"1 1:0.5 3:2\n-1 2:-4\n"
PLAIN_X = [[0.5, 0, 2], [0, -4, 0]]


def read(text, **options):
    return load_svmlight(io.BytesIO(text), **options)


def assert_same_data(ours, theirs):
    (X, y), (expected_X, expected_y) = ours, theirs
    assert X.shape == expected_X.shape
    assert_array_equal(X.indptr, expected_X.indptr)
    assert_array_equal(X.indices, expected_X.indices)
    assert X.data.tobytes() == expected_X.data.tobytes()
    assert y.tobytes() == expected_y.tobytes()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.rstrip(),
        PLAIN.replace(b"\n", b"\r\n"),
        PLAIN.replace(b"\n", b"\r"),
        PLAIN.replace(b" ", b"\t"),
        b"\xef\xbb\xbf" + PLAIN,
        b"# made by: me\n\n+1 1:.5 3:2.# note 9:9\n  \n-1.0   2:-4e0 \n\n",
        b"1 qid:7 1:0.5 3:2\n-1 qid:8 2:-4\n",
        b"1 3:2 1:0.5\n-1 2:-4\n",
        gzip.compress(PLAIN, mtime=0),
        bz2.compress(PLAIN),
        lzma.compress(PLAIN),
    ],
)
def test_every_spelling_gives_the_same_rows(text, tmp_path):
    (tmp_path / "data").write_bytes(text)
    for X, y in read(text), load_svmlight(tmp_path / "data"):
        assert_array_equal(X.toarray(), PLAIN_X)
        assert_array_equal(y, [1, -1])
        assert X.has_canonical_format


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"1,2 1:1", "list of labels. For a multi-label file, pass multilabel=True"),
        (b"1:1 2:1", "label first"),
        (b"spam 1:1", "label 'spam' is not"),
        (b"1 1:1 stray", "'stray' is not index:value"),
        (b"1 1:1 7", "'7' is not index:value"),
        (b"1 -1:1", "'-1:1' is not index:value"),
        (b"1 1:1 qid:3", "'qid:3' is not index:value"),
        (b"1 1:", "value '' of index 1"),
        (b"1 1:nan", "value 'nan' of index 1"),
        (b"1 1:0x10", "value '0x10' of index 1"),
        (b"1 1:1e", "value '1e' of index 1"),
        (b"1 1:1e999", "'1e999' overflows"),
        (b"1 2:1 1:1 2:3", "index 2 is repeated"),
        (b"1 4000000000:1", "limit of 134,217,728"),
        (b"1 18446744073709551617:1", "limit of 134,217,728"),
        ("1 1:1".encode("utf-16"), "not plain text"),
    ],
)
@pytest.mark.parametrize("block_bytes", [8, 1000])
def test_errors_name_the_line(line, message, block_bytes, monkeypatch):
    monkeypatch.setattr(svmlight, "_BLOCK_BYTES", block_bytes)
    with pytest.raises(ValueError, match=f"line 5: .*{message}"):
        read(b"# comment\r\n\n" + PLAIN + line + b"\n" + PLAIN)


def test_index_0_sets_the_base_with_a_warning():
    with pytest.warns(UserWarning, match="zero_based=True"):
        X, _ = read(b"1 0:5 1:6\n")
    assert_array_equal(X.toarray(), [[5, 6]])


def test_a_stated_base_is_obeyed():
    assert_array_equal(read(b"1 1:6\n", zero_based=True)[0].toarray(), [[0, 6]])
    with pytest.raises(ValueError, match="line 2: index 0"):
        read(b"1 1:6\n1 0:5\n", zero_based=False)


def test_n_features_pads_or_drops():
    assert read(PLAIN, n_features=5)[0].shape == (2, 5)
    with pytest.warns(UserWarning, match="dropped 2 values"):
        X, _ = read(PLAIN, n_features=1)
    assert_array_equal(X.toarray(), [[0.5], [0]])


@pytest.mark.parametrize(
    "options", [{"n_features": 0}, {"n_features": 2.5}, {"n_features": 2**40}, {"zero_based": "no"}]
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        read(PLAIN, **options)


def test_a_file_without_rows_is_refused():
    with pytest.raises(ValueError, match="holds no rows"):
        read(b"# nothing\n\n")


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(svmlight, "_BLOCK_BYTES", 8)
    monkeypatch.setattr(svmlight, "MAX_LINE_BYTES", 64)
    with pytest.raises(ValueError, match="line 3: the line passes the limit"):
        read(PLAIN + b"1" + b" " * 100)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_truncated_archive_is_refused(compress):
    with pytest.raises(ValueError, match="cannot be unpacked"):
        read(compress(PLAIN)[:-6])


def test_a_file_object_stays_open_and_must_be_binary():
    stream = io.BytesIO(gzip.compress(PLAIN))
    load_svmlight(stream)
    assert not stream.closed
    with pytest.raises(TypeError, match="'rb'"):
        load_svmlight(io.StringIO(PLAIN.decode()))


def test_numbers_round_as_python_does():
    rng = np.random.default_rng(0)
    floats = rng.integers(0, 0x7FE << 52, 5000).view(np.float64).tolist()
    floats += rng.normal(size=5000).tolist()
    tokens = [format(x, spec) for x in floats for spec in ("", ".6g", ".16g", ".17g", ".18e")]
    for x in floats[::5]:  # halfway between two floats, and just to either side
        halfway = (Decimal(x) + Decimal(np.nextafter(x, np.inf))) / 2
        tokens += [format(halfway, f".{digits}e") for digits in (16, 17, 18, 19, 20, 27)]
    tokens += [str(2**53 + step) for step in range(-2, 8)]
    tokens += ["-0", "0e100", "0e999", "1e-999", "5e-324", "1e23", "0." + "0" * 400 + "1e400"]
    X, y = read("".join(f"{token} 1:{token}\n" for token in tokens).encode())
    assert X.data.tobytes() == y.tobytes() == np.array([float(t) for t in tokens]).tobytes()


numbers = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False).map(repr),
    st.builds(
        "{}{}.{}{}".format,
        st.sampled_from(["", "+", "-"]),
        st.integers(0, 10**25),
        st.text("0123456789", max_size=25),
        st.sampled_from(["", "e5", "E-30", "e+280", "e-320"]),
    ),
)


@st.composite
def lines(draw):
    features = draw(st.dictionaries(st.integers(1, 10**6), numbers, max_size=5))
    tokens = [draw(numbers), *draw(st.sampled_from([[], ["qid:3"]]))]
    tokens += [f"{index}:{value}" for index, value in sorted(features.items())]
    ending = draw(st.sampled_from(["\n", "\r\n", " \n\n", "#1:2\n", " # note\n# more\n"]))
    return draw(st.sampled_from([" ", "\t", "  "])).join(tokens) + ending


@given(st.lists(lines(), min_size=1, max_size=6), st.booleans(), st.integers(3, 200))
def test_well_formed_files_read_as_in_scikit_learn(rows, zero_based, block_bytes):
    text = "".join(rows).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(svmlight, "_BLOCK_BYTES", block_bytes)
        ours = read(text, zero_based=zero_based)
    assert_same_data(ours, load_svmlight_file(io.BytesIO(text), zero_based=zero_based))


def outcome(reader, text):
    try:
        return reader(io.BytesIO(text), zero_based=True)
    except (ValueError, OverflowError) as error:
        return str(error)


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*"0123456789+-.e:# \t\n", "1 ", " 2:", " qid:"]), max_size=12))
def test_noise_is_refused_or_read_as_in_scikit_learn(pieces):
    text = b"1 1:1" + "".join(pieces).encode()
    ours, theirs = (outcome(reader, text) for reader in (load_svmlight, load_svmlight_file))
    if isinstance(ours, str):
        assert ", line " in ours
        # scikit-learn also takes infinity, signed indices and any text as a qid.
        assert isinstance(theirs, str) or re.search(r"overflows|: '([-+]\d+|qid):", ours)
    elif isinstance(theirs, str):
        assert "sorted" in theirs
    else:
        assert_same_data(ours, theirs)


@pytest.mark.data
@pytest.mark.parametrize("name", ["w8a", "dna.scale", "colon-cancer"])
def test_public_files_read_as_in_scikit_learn(name, data_folder):
    path = data_folder / "libsvm" / f"{name}.xz"
    with lzma.open(path) as stream:
        assert_same_data(load_svmlight(path), load_svmlight_file(stream))
