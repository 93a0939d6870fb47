"""svmlight (LIBSVM) text: one `label index:value ...` row on each line."""

import codecs
import math
import re
import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from scipy import sparse

from maxmargin._messages import Either, Message, Setting
from maxmargin._readers.files import FilePath, name_of, open_unpacked
from maxmargin._readers.svmlight.label_lists import (
    HOW_TO_READ,
    MAX_LABEL,
    Header,
    as_label_matrix,
    header_in,
)
from maxmargin._types import Floats, Indices
from maxmargin._wording import counted, quoted

MAX_INDEX = 1 << 27
MAX_LINE_BYTES = 1 << 28
_BLOCK_BYTES = 1 << 20
_MOST_INTERPRETED_BYTES = 1 << 16  # in one process
_interpreted_bytes = 0

# A label and one feature. Common mistakes match too, so that the scanner can name them.
_ROW_START = re.compile(
    rb"""^[^\w\n\#]*+ \w++(\.\w*)? (,[ ]?\d+)* (:[-+.\w]+)?  # a label, a list of them, or none
    [ \t]+ (qid|\d+):[-+.\w]+ (,\d+)? (\s|\#|$)""",
    re.MULTILINE | re.VERBOSE,
)
_LABELS_SO_FAR = re.compile(rb"(?:[^:,]*+,)*+\s*")
_BLANK_LINE = re.compile(rb"\n[ \t]*+\n")


class Block(NamedTuple):
    """Consecutive rows. A column's number is its index as the file writes it."""

    rows: sparse.csr_array
    labels: Floats  # every row's, in turn
    label_counts: Indices
    lines: Indices
    header: Header | None = None


class SvmlightData(NamedTuple):
    X: sparse.csr_array
    y: Any  # NaN where a row has no label; or, if the rows are multi-label, a CSR array
    zero_based: bool


class _BadToken(Exception):
    def __init__(self, offset: int, problem: str) -> None:
        self.offset, self.problem = offset, problem


def load_svmlight(
    source: FilePath | BinaryIO,
    n_features: int | None = None,
    zero_based: bool | None = None,
    *,
    multilabel: bool = False,
) -> tuple[sparse.csr_array, Any]:
    """Read a file in svmlight (LIBSVM) format.

    Parameters
    ----------
    source : path or binary file object
        Plain text, or compressed with gzip, bzip2 or xz.
    n_features : int, optional
        The width of X; by default, what the largest index needs. Values past it are dropped,
        with a warning that counts them.
    zero_based : bool, optional
        Whether the first feature has index 0. By default indices count from 1, but a file that
        holds index 0 is read from 0, with a warning.
    multilabel : bool, default=False
        Whether a row starts with any number of labels, as in `3,23,61`. They are whole numbers
        from 0 to 2^27.

    Returns
    -------
    X : scipy.sparse.csr_array of float64, with sorted indices
    y : ndarray of float64
        With `multilabel`, a scipy.sparse.csr_array of 0 and 1, with column k for label k.

    Raises
    ------
    ValueError
        If the file is malformed. The message names the line.
    """
    if n_features is not None and not (
        isinstance(n_features, Integral) and 1 <= n_features <= MAX_INDEX + 1
    ):
        raise ValueError(
            f"n_features must be an integer from 1 to {MAX_INDEX + 1:,}, not {n_features!r}."
        )
    if zero_based not in (None, True, False):
        raise ValueError(f"zero_based must be True, False or None, not {zero_based!r}.")
    if multilabel not in (True, False):
        raise ValueError(f"multilabel must be True or False, not {multilabel!r}.")
    name = name_of(source)
    with open_unpacked(source) as stream:
        data = read_svmlight(stream, name, n_features, zero_based, multilabel=bool(multilabel))
    if data.zero_based and zero_based is None:
        warnings.warn(
            f"{name} holds index 0, so it was read as counting from 0. Pass zero_based=True for "
            "it and its companion files, or one that lacks index 0 will be shifted by a column.",
            stacklevel=2,
        )
    return data.X, data.y


def looks_like_svmlight(head: bytes) -> bool:
    """Whether some line among a file's first bytes opens as an svmlight row does."""
    # Without its zero bytes UTF-16 is recognised, and refused, not misread as a table.
    return _ROW_START.search(head.replace(b"\0", b"")) is not None


def read_svmlight(
    stream: BinaryIO,
    name: str,
    n_features: int | None,
    zero_based: bool | None,
    needs_labels: bool = True,
    multilabel: bool | None = False,
) -> SvmlightData:
    """The whole stream as one matrix, and the index base that it was read with.

    If `multilabel` is None, the rows are so if any has several labels or there is a header.
    """
    min_index = 0 if zero_based in (None, True) else 1
    blocks = list(read_blocks(stream, name, min_index, needs_labels, multilabel is not False))
    if not blocks:
        raise ValueError(f"{name} holds no rows.")
    y, header = _labels_of(blocks, name, needs_labels, multilabel), blocks[0].header
    rows = sparse.vstack([block.rows for block in blocks], format="csr")
    del blocks

    if zero_based is None:
        zero_based = bool(rows.indices.min(initial=1) == 0)
    X = _with_width(rows, n_features, zero_based)
    _warn_of_dropped(rows.nnz - X.nnz, name, X.shape[1])
    if header and not n_features and header.features > X.shape[1]:
        X.resize((X.shape[0], header.features))
    if header and header.rows != X.shape[0]:
        held = counted(X.shape[0], "row")
        warnings.warn(
            f"{name} holds {held}, but its first line says {header.rows:,}.", stacklevel=3
        )
    return SvmlightData(X, y, zero_based)


def _labels_of(blocks: list[Block], name: str, needs_labels: bool, multilabel: bool | None) -> Any:
    _, *parts, headers = zip(*blocks, strict=True)
    (labels, counts, lines), header = map(np.concatenate, parts), headers[0]
    if multilabel or header or counts.max() > 1:
        return as_label_matrix(labels, counts, lines, header.labels if header else 0, name)
    if needs_labels and not counts.all():
        problem = (
            f"{name}, line {lines[counts.argmin()]}: the row has no label. Put its label first"
        )
        cure = ", or for a multi-label file pass ", Setting("multilabel", True)
        raise ValueError(Message(problem, *cure, "."))
    y = np.full(len(counts), np.nan)
    y[counts > 0] = labels
    return y


def svmlight_batches(
    stream: BinaryIO, name: str, n_features: int, zero_based: bool, multilabel: bool
) -> Iterator[sparse.csr_array]:
    """X in bounded pieces. A row may lack its label."""
    n_rows = n_dropped = 0
    for rows, *_ in read_blocks(stream, name, 0 if zero_based else 1, False, multilabel):
        X = _with_width(rows, n_features, zero_based)
        n_rows, n_dropped = n_rows + X.shape[0], n_dropped + rows.nnz - X.nnz
        yield X
    if not n_rows:
        raise ValueError(f"{name} holds no rows.")
    _warn_of_dropped(n_dropped, name, n_features)


def _with_width(
    rows: sparse.csr_array, n_features: int | None, zero_based: bool
) -> sparse.csr_array:
    """The rows with columns counted from 0. It shifts their indices in place."""
    if not zero_based:
        rows.indices -= 1
    width = int(rows.indices.max(initial=0)) + 1
    shape = rows.shape[0], max(width, n_features or 0)
    X = sparse.csr_array((rows.data, rows.indices, rows.indptr), shape=shape)
    return X[:, :n_features] if n_features and n_features < width else X


def _warn_of_dropped(count: int, name: str, n_features: int) -> None:
    if count:
        warnings.warn(
            f"{name}: dropped {counted(count, 'value')} with an index past the "
            f"{counted(n_features, 'feature')} expected.",
            stacklevel=4,
        )


def read_blocks(
    stream: BinaryIO, name: str, min_index: int, needs_labels: bool = True, lists: bool = False
) -> Iterator[Block]:
    """The stream's rows, about a megabyte of text at a time.

    With `lists` a row may have any number of labels, and the file a header.
    """
    first_line, first_blank, last_unlabelled, header = 1, math.inf, 0, None
    while text := stream.read(_BLOCK_BYTES):
        rest_of_line = stream.readline(MAX_LINE_BYTES)
        text += rest_of_line
        if first_line == 1:
            text = text.removeprefix(codecs.BOM_UTF8)
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        try:
            if len(rest_of_line) == MAX_LINE_BYTES:
                raise _BadToken(-1, f"the line passes the limit of {MAX_LINE_BYTES >> 20} MiB.")
            if first_line == 1 and (header := header_in(text)):
                _check_header(header, lists)
                text = b"#" + text
            whole_lines = text if text.endswith(b"\n") else text + b"\n"
            block = _parse(whole_lines, min_index, needs_labels and not lists, lists)
        except _BadToken as bad:
            line = first_line + text.count(b"\n", 0, bad.offset)
            raise ValueError(Message(f"{name}, line {line}: ", bad.problem)) from None
        if not block.label_counts.all():
            last_unlabelled = first_line + text.rstrip().count(b"\n")
            if blank := _BLANK_LINE.search(b"\n" + text):
                first_blank = min(first_blank, first_line + text.count(b"\n", 0, blank.start()))
        if len(block.lines):
            yield block._replace(lines=first_line + block.lines, header=header)
        first_line += text.count(b"\n")
    if first_blank < last_unlabelled:
        warnings.warn(
            f"{name}: blank lines were skipped, first line {first_blank}. If one stands for a row "
            f"with no features, write {'1:0' if lists else '0'} on it.",
            stacklevel=2,
        )


def _check_header(header: Header, lists: bool) -> None:
    if not lists:
        problem = "these three numbers look like the header of a multi-label file. "
        raise _BadToken(0, Message(problem, HOW_TO_READ))
    if header.features > MAX_INDEX + 1 or header.labels > MAX_LABEL + 1:
        raise _BadToken(0, f"the header passes the limit of {MAX_INDEX:,} features or labels.")


def _parse(text: bytes, min_index: int, needs_labels: bool, lists: bool) -> Block:
    codes = np.frombuffer(text, np.uint8)
    line_ends = np.flatnonzero(codes == ord("\n"))
    max_rows, max_values = len(line_ends), np.count_nonzero(codes == ord(":"))
    labels = np.empty(max_rows + (np.count_nonzero(codes == ord(",")) if lists else 0))
    label_counts, row_offsets = np.zeros(max_rows, np.intp), np.empty(max_rows, np.intp)
    indptr = np.empty(max_rows + 1, np.int32)
    indices, values = np.empty(max_values, np.int32), np.empty(max_values)
    unrounded = np.empty((len(labels) + max_values, 3), np.intp)
    n_rows, n_unrounded, bad_offset = _scan(
        text,
        min_index,
        MAX_INDEX,
        needs_labels,
        lists,
        labels,
        label_counts,
        row_offsets,
        indptr,
        indices,
        values,
        unrounded,
    )
    if bad_offset >= 0:
        raise _BadToken(bad_offset, _diagnose(text, bad_offset, min_index, needs_labels, lists))

    for slot, start, end in unrounded[:n_unrounded].tolist():
        number = float(text[start:end])
        if math.isinf(number):
            raise _BadToken(start, f"{quoted(text[start:end].decode())} overflows. Rescale it.")
        if slot < 0:
            labels[~slot] = number
        else:
            values[slot] = number

    rows = sparse.csr_array((values, indices, indptr[: n_rows + 1]), shape=(n_rows, MAX_INDEX + 1))
    rows.sort_indices()
    if not rows.has_canonical_format:
        row_of, index_of = rows.tocoo().coords
        repeat = np.argmax((np.diff(row_of) == 0) & (np.diff(index_of) == 0))
        problem = f"index {index_of[repeat]} is repeated. Give each feature once in a row."
        raise _BadToken(row_offsets[row_of[repeat]], problem)
    lines = np.searchsorted(line_ends, row_offsets[:n_rows])
    return Block(rows, labels[: label_counts.sum()], label_counts[:n_rows], lines)


def _scan(text: bytes, *arguments: Any) -> tuple[int, int, int]:
    """A few rows are scanned in less time than Numba takes to load."""
    global _interpreted_bytes
    _interpreted_bytes += len(text)
    if _interpreted_bytes <= _MOST_INTERPRETED_BYTES:
        from maxmargin._readers.svmlight.scanner import scan

        with np.errstate(over="ignore"):
            return scan(text, *arguments)  # type: ignore[arg-type]
    from maxmargin._readers.svmlight import compiled

    return compiled.scan(np.frombuffer(text, np.uint8), *arguments)


def _diagnose(text: bytes, offset: int, min_index: int, needs_labels: bool, lists: bool) -> str:
    """Why the scanner stopped at this token, and the cure."""
    token = re.split(rb"[ \t\n#]", text[offset : offset + 100])[0].decode(errors="replace")
    index, colon, value = token.partition(":")
    in_front = _LABELS_SO_FAR.fullmatch(text, text.rfind(b"\n", 0, offset) + 1, offset)
    is_label = in_front and (needs_labels or not colon)
    if "\0" in token:
        return "this is not plain text. Save the file as ASCII or UTF-8."
    if is_label and colon:
        problem = f"the row starts with {quoted(token)}. Put its label first. "
        return Message(problem, HOW_TO_READ)
    if is_label and "," in token and not lists:
        return Message(f"{quoted(token)} is a list of labels. ", HOW_TO_READ)
    if is_label:
        return f"the label {quoted(token)} is not a finite number. Number the classes."
    if not (colon and index.isascii() and index.isdigit()):
        return f"{quoted(token)} is not index:value. Remove it, or put # before a comment."
    if int(index) > MAX_INDEX:
        return f"index {index} passes the limit of {MAX_INDEX:,}. Correct it, or renumber features."
    if int(index) < min_index:
        switch = Setting("zero_based", True)
        return Message(
            "index 0, but these indices count from 1. If they count from 0, say so for every "
            f"file of the data set: {switch}",
            Either(".", Message(", or `maxmargin fit ", switch, "`.")),
        )
    return f"the value {quoted(value)} of index {index} is not a finite number. Correct it."
