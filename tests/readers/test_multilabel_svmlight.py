import io

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file

from maxmargin import load_svmlight
from maxmargin._readers.sources import open_data
from maxmargin._readers.svmlight import reader

pytestmark = pytest.mark.usefixtures("either_scanner")

PLAIN = b"0,3 1:0.5 3:2\n 2:-4\n1 1:1\n1,3\n"


def read(text, **options):
    return load_svmlight(io.BytesIO(text), multilabel=True, **options)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.rstrip(),
        PLAIN.replace(b"\n", b"\r\n"),
        PLAIN.replace(b" ", b"\t"),
        PLAIN.replace(b",", b", "),
        b"4 3 4\n" + PLAIN,
        b"\xef\xbb\xbf4 3 4\r\n" + PLAIN,
        b"# tags, and words\n3,0.0,3, qid:1 1:0.5 3:2\nqid:1 2:-4\n1, 1:1 # 2,\n+1,3,\n",
    ],
)
def test_every_spelling_gives_the_same_rows(text, tmp_path):
    X, Y = read(text)
    assert_array_equal(X.toarray(), [[0.5, 0, 2], [0, -4, 0], [1, 0, 0], [0, 0, 0]])
    assert_array_equal(Y.toarray(), [[1, 0, 0, 1], [0, 0, 0, 0], [0, 1, 0, 0], [0, 1, 0, 1]])
    assert Y.has_canonical_format
    (tmp_path / "data").write_bytes(text.replace(b"1,3", b"1,3 1:0"))
    with open_data(tmp_path / "data") as source:
        assert source.is_svmlight or b"qid" in text


def test_what_scikit_learn_writes_comes_back_across_blocks(monkeypatch):
    monkeypatch.setattr(reader, "_BLOCK_BYTES", 64)
    rng, file = np.random.default_rng(0), io.BytesIO()
    X, Y = rng.integers(1, 9, (200, 3)), sp.csr_array(rng.random((200, 12)) < 0.15, dtype=int)
    dump_svmlight_file(X, Y, file, multilabel=True, zero_based=False)
    rows, labels = read(file.getvalue())
    assert_array_equal(rows.toarray(), X)
    assert_array_equal(labels.toarray(), Y.toarray())
    with pytest.raises(ValueError, match="line 201: the label -1 "):
        read(file.getvalue() + b"2,-1 1:1")


def test_a_header_gives_the_widths_and_checks_the_count():
    assert [one.shape for one in read(b"4 7 9\n" + PLAIN)] == [(4, 7), (4, 9)]
    assert [one.shape for one in read(b"4 7 2\n" + PLAIN, n_features=5)] == [(4, 5), (4, 4)]
    with pytest.warns(UserWarning, match="holds 4 rows, but its first line says 5"):
        read(b"5 3 4\n" + PLAIN)


def test_a_blank_line_is_not_taken_for_a_row_in_silence():
    with pytest.warns(UserWarning, match="first line 2.* write 1:0 on it"):
        read(b"1 1:1\n \n 1:1\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            b"1 1:1\n\n0,1.5 1:1",
            "line 3: the label 1.5 is not a whole number from 0 to 134,217,728",
        ),
        (b" 1:1\n-1 1:1", "line 2: the label -1 is not"),
        (b"134217729 1:1", "the label 134217729 is not"),
        (b"1,,2 1:1", "the label ',2' is not a finite number"),
        (b"1, art 1:1", "the label 'art' is not"),
        (b"1 2 1:1", "'2' is not index:value"),
        (b"1,2 1:1,5", "the value '1,5' of index 1"),
        (b"1 1 999999999999\n1 1:1", "line 1: the header passes the limit"),
        (b"0 3 4\n", "holds no rows"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("text", [PLAIN, b" 1:1\n" + PLAIN, b"4 3 4\n" + PLAIN])
def test_without_the_argument_the_error_names_it(text):
    with pytest.raises(ValueError, match=r"line 1: .* pass multilabel=True"):
        load_svmlight(io.BytesIO(text))
