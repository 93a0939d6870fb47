import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from maxmargin._formats import labels, text_table
from maxmargin._formats.data_files import TableOptions, read_training_data
from maxmargin._formats.layouts import SvmlightLayout, TableLayout

BODY = "1.5,-2,3,yes\n0.25,4,6,no\n7,8.125,9,yes\n"
CLEAN = "width,höhe,depth,kind\n" + BODY
X_CLEAN = [[1.5, -2, 3], [0.25, 4, 6], [7, 8.125, 9]]


@pytest.fixture
def read(tmp_path):
    def read(content, target=None, header=None, decimal_comma=False):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_training_data(path, target, False, TableOptions(header, decimal_comma))

    return read


def quote_all(text):
    return "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())


SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   ").replace("\n", "\n  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted": quote_all(CLEAN),
    "quoted decimal commas": quote_all(CLEAN).replace(".", ","),
    "padded": CLEAN.replace(",", " , "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "final separators": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(spelling, read):
    X, y, layout = read(SPELLINGS[spelling])
    assert X.columns == ["width", "höhe", "depth"]
    assert_array_equal(X.to_numpy(), X_CLEAN)
    assert y.tolist() == ["yes", "no", "yes"]
    assert layout == TableLayout("kind", 3)


@pytest.mark.parametrize(
    "title", ["Boxes\n", "Boxes,,,\n,,,\n", "Boxes, by size\nRows,3\n\n", "sep=,\n"]
)
@pytest.mark.parametrize("table", [CLEAN, BODY])
def test_a_title_is_skipped_with_a_warning(title, table, read):
    with pytest.warns(UserWarning, match="of title above line"):
        X, _, _ = read(title + table)
    assert_array_equal(np.asarray(X), X_CLEAN)


def test_windows_1252_is_read_with_a_warning(read):
    with pytest.warns(UserWarning, match="read as Windows-1252"):
        X, _, _ = read(CLEAN.encode("cp1252"))
    assert X.columns == ["width", "höhe", "depth"]


def test_a_typeset_minus_is_a_minus(read):
    assert_array_equal(read(BODY.replace("-", "\u2212").encode("utf-8-sig"))[0], X_CLEAN)


def test_an_unnamed_index_is_not_a_feature(read):
    with pytest.warns(UserWarning, match="first column, which has no name"):
        X, _, _ = read(",a,kind\n0,5,no\n1,6,yes\n")
    assert X.columns == ["a"]


def test_without_a_header_every_row_is_data(read):
    X, _, layout = read(BODY)
    assert_array_equal(X, X_CLEAN)
    assert layout == TableLayout("#4", 3)


@pytest.mark.parametrize("target", ["kind", "KIND", "1"])
def test_the_target_is_a_name_or_a_position(target, read):
    X, y, layout = read("kind,a\n+1,5\n-1.0,6\n", target)
    assert (X.columns, y.tolist(), layout) == (["a"], [1, -1], TableLayout("kind", 0))
    assert y.dtype == np.int64


@pytest.mark.parametrize("first", ["0,1,2,3", "400,410,420,kind", "1.5,oops,3,yes"])
def test_a_doubtful_header_needs_the_option(first, read):
    text = f"{first}\n{BODY * 4}"
    with pytest.raises(ValueError, match="line 1 could be column names or data"):
        read(text)
    assert read(text, header=True)[0].columns == first.split(",")[:3]


def test_a_doubtful_comma_needs_the_option(read):
    text = "a;kind\n1,234;no\n5;yes\n"
    with pytest.raises(ValueError, match=r"line 2, column 'a': .*--decimal-comma"):
        read(text)
    assert read(text, decimal_comma=True)[0]["a"].to_list() == [1.234, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\n1,x,3,no\n", "line 6, column 'höhe': 'x' is not a plain, finite number"),
        (CLEAN + "1,inf,3,no\n", "line 5, column 'höhe': 'inf' is not a plain, finite number"),
        (CLEAN + "1,,3,no\n", "line 5, column 'höhe': the value is missing"),
        (CLEAN + "1,NaN,3,no\n", "line 5, column 'höhe': the value is missing"),
        (CLEAN + "1,2,3\n", "line 5, column 'kind': the label is missing"),
        (CLEAN + "1,2,3,N/A\n", "line 5, column 'kind': the label is missing"),
        (CLEAN + '1,2,3,"n\no"\n1,x,3,no\n', "line 7, column 'höhe'"),
        (CLEAN + "1,2,3,no,9\n" + BODY, "line 5: cell 5, '9', belongs to no column"),
        (BODY * 2 + "1,2,3,no,9\n", "line 7: cell 5, '9', belongs to no column"),
        (CLEAN + BODY * 20 + "1,2,3,no,9,9,9\n", "line 65 has more cells"),
        (CLEAN + '1,2,3,"no\n' + BODY, "line 5: a quotation mark"),
        ("a;b;kind\n1,5;1.234;no\n", "line 2, column 'b': '1.234' has a point among"),
        (CLEAN + '1,"1,234.5",3,no\n', "line 5, column 'höhe': '1,234.5' has thousands marks"),
        ("a;b;kind\n1,5;1.234,5;no\n", "line 2, column 'b': '1.234,5' has thousands marks"),
        ("a,a,kind\n1,2,no\n", "2 columns named 'a'"),
        ("", "holds no rows"),
        ("a,b,kind\n", "a header and no rows"),
        ("1\n2\n", "has one column"),
        ("a,kind\n1,no\n2,no\n", "column 'kind' holds one class"),
        ("a,price\n1,2.5\n2,3\n", "column 'price' holds continuous values"),
        ("a,id\n" + "".join(f"1,{i}\n" for i in range(99)), "99 different values in 99 rows"),
        (bytes(range(256)) * 9, "is not text"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_errors_name_the_place_and_the_cause(text, message, read):
    with pytest.raises(ValueError, match=f"table.csv.*{message}"):
        read(text)


def test_an_unknown_target_lists_the_columns(read):
    with pytest.raises(ValueError, match=r"no column 'sort'.* 1 to 4.*'depth', 'kind'"):
        read(CLEAN, "sort")


def test_labels_that_look_alike_get_a_warning(read):
    with pytest.warns(UserWarning, match=r"'yes', 'Yes\.' look alike"):
        read(CLEAN + "1,2,3,Yes.\n")


def test_a_label_that_occurs_once_gets_a_warning(read):
    with pytest.warns(UserWarning, match="only one row has the label 'Total'"):
        read(CLEAN + BODY * 5 + "52.5,60.75,108,Total\n")


@pytest.mark.parametrize(
    ("module", "limit"),
    [(text_table, "MAX_BYTES"), (text_table, "MAX_COLUMNS"), (labels, "MAX_WEIGHTS")],
)
def test_size_limits_are_enforced(module, limit, read, monkeypatch):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(ValueError, match="limit"):
        read(CLEAN)


def test_content_tells_svmlight_from_a_table(read):
    assert read("# a,b\n1\n-1 0:2 1:3\n")[2] == SvmlightLayout(zero_based=True)
    with pytest.raises(ValueError, match="line 2, column 'time'"):
        read("time,a,kind\n2024-01-31 12:30,1,no\n")
    with pytest.raises(ValueError, match="line 2, column 'time'"):
        read("time\ta\tkind\n31.01.2024 12:30\t1\tno\n", header=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1:1\n2 2:1\n".encode("utf-16"), "not plain text"),
        ("1:1 2:3\n1:2 2:2\n", "Put its label first"),
        ("1 1:1,5\n2 2:1,5\n", "the value '1,5' of index 1"),
    ],
)
def test_a_faulty_svmlight_file_is_not_taken_for_a_table(text, message, read):
    with pytest.raises(ValueError, match=f"line 1: .*{message}"):
        read(text)


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "shape", "counts"),
    [
        ("sonar.csv", (208, 60), [111, 97]),
        ("spambase.data", (4601, 57), [2788, 1813]),
        ("magic04.data", (19020, 10), [12332, 6688]),
        ("Skin_NonSkin.txt", (245057, 3), [50859, 194198]),
        ("winequality-red.csv", (1599, 11), [10, 53, 681, 638, 199, 18]),
    ],
)
def test_public_tables_have_their_published_rows(name, shape, counts, data_folder):
    path = data_folder / "tables" / name
    X, y, _ = read_training_data(path, None, False, TableOptions(None, False))
    assert X.shape == shape
    assert np.unique(y, return_counts=True)[1].tolist() == counts
