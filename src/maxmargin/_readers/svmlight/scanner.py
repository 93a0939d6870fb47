"""The scanner of svmlight text. It runs as it stands, on bytes, or `compiled`, on an array.

Numbers are correctly rounded. A number is digits x 10^power, with its first 19 digits held in
64 bits. Small ones need one exact multiplication or division (Clinger, 1990). The rest are
bracketed by a 64-bit product, as in Eisel and Lemire's method, and the few whose bracket spans
two floats are left to Python.

Every text ends in a newline, which ends every loop here: none checks its bounds.
"""

import math
from fractions import Fraction

import numpy as np

from maxmargin._types import Array, Floats, Indices

_NEWLINE, _SPACE, _TAB, _HASH, _COLON, _PLUS, _MINUS, _POINT, _ZERO, _NINE = b"\n \t#:+-.09"
_COMMA, _LOWER_E, _UPPER_E, _Q, _I, _D = b",eEqid"
_SATURATED = 10**15  # integers stop growing here, far past every limit and short of overflow

_EXACT_POWERS = np.array([float(10**power) for power in range(23)])
_MAX_POWER = 280  # keeps every result clear of overflow and of subnormal numbers
_POWERS = range(-_MAX_POWER, _MAX_POWER + 1)
# 10^power lies in [mantissa, mantissa + 1) x 2^exponent, and the mantissa fills 64 bits.
_EXPONENTS = np.array([math.floor(power * math.log2(10)) - 63 for power in _POWERS])
_MANTISSAS = np.array(
    [
        int(Fraction(10) ** power / Fraction(2) ** int(exponent))
        for power, exponent in zip(_POWERS, _EXPONENTS, strict=True)
    ],
    dtype=np.uint64,
)


def _high_product(a: np.uint64, b: np.uint64) -> np.uint64:
    """The upper 64 bits of a x b."""
    half, mask = np.uint64(32), np.uint64(0xFFFFFFFF)
    a_high, a_low, b_high, b_low = a >> half, a & mask, b >> half, b & mask
    first = a_high * b_low + (a_low * b_low >> half)
    second = a_low * b_high + (first & mask)
    return a_high * b_high + (first >> half) + (second >> half)


def _nearest_float(digits: np.uint64, power: int, truncated: bool) -> float:
    """The float nearest to digits x 10^power, or NaN where 64 bits cannot tell."""
    if digits <= np.uint64(2**53) and abs(power) < len(_EXACT_POWERS):
        scale = _EXACT_POWERS[abs(power)]
        return float(digits) * scale if power >= 0 else float(digits) / scale
    if abs(power) > _MAX_POWER:
        return np.nan
    if digits == 0:
        return 0.0
    shift = 64 - math.frexp(float(digits))[1]
    low = _high_product(digits << np.uint64(shift), _MANTISSAS[power + _MAX_POWER])
    # Cutting the power and the product loses under 1 each; cutting the digits, under 2^shift.
    high = low + np.uint64(2 + (1 << shift if truncated else 0))
    if float(low) != float(high):
        return np.nan
    return math.ldexp(float(low), int(_EXPONENTS[power + _MAX_POWER]) + 64 - shift)


def _byte(text: Array, at: int) -> int:
    return text[np.uint64(at)]  # an unsigned index spares the check for wraparound


def _read_integer(text: Array, at: int) -> tuple[int, int]:
    value = 0
    while _ZERO <= _byte(text, at) <= _NINE:
        value = min(10 * value + (_byte(text, at) - _ZERO), _SATURATED)
        at += 1
    return value, at


def _read_number(text: Array, at: int) -> tuple[float, int]:
    """The decimal number at `at` (NaN if left to Python) and its end (-1 if it is malformed)."""
    sign = -1.0 if _byte(text, at) == _MINUS else 1.0
    at += _byte(text, at) == _MINUS or _byte(text, at) == _PLUS

    digits, power = np.uint64(0), 0
    valid = past_point = truncated = False
    while True:
        byte = _byte(text, at)
        if _ZERO <= byte <= _NINE:
            valid = True
            if digits < np.uint64(10**18):
                digits = np.uint64(10) * digits + np.uint64(byte - _ZERO)
                power -= past_point
            else:
                truncated = True
                power += not past_point
        elif byte == _POINT and not past_point:
            past_point = True
        else:
            break
        at += 1

    if byte in (_LOWER_E, _UPPER_E):
        exponent_sign = _byte(text, at + 1)
        start = at + 1 + (exponent_sign in (_MINUS, _PLUS))
        exponent, at = _read_integer(text, start)
        power += -exponent if exponent_sign == _MINUS else exponent
        valid &= at > start
    valid &= _byte(text, at) in (_SPACE, _NEWLINE, _TAB, _HASH, _COMMA)
    return sign * _nearest_float(digits, power, truncated), at if valid else -1


def scan(
    text: Array,
    min_index: int,
    max_index: int,
    needs_labels: bool,
    takes_lists: bool,
    labels: Floats,
    label_counts: Indices,
    row_offsets: Indices,
    indptr: Array,
    indices: Array,
    values: Floats,
    unrounded: Indices,
) -> tuple[int, int, int]:
    """Fill the arrays from whole lines of text.

    `labels` gets every row's labels in turn, and `label_counts`, which starts at zero, how many.
    `row_offsets` gets the place in the text of each row. `unrounded` gets (slot, start, end) for
    each number left to Python, where the slot is a place in `values`, or ~place in `labels`.
    Returns the counts of rows and of such numbers, and the offset of the first bad token or -1.
    """
    at = n_rows = n_labels = n_values = n_unrounded = 0
    tokens_in_line, in_list = 0, False  # a list of labels is one token
    while at < len(text):
        token = at
        byte = _byte(text, at)
        if byte in (_SPACE, _TAB):
            at += 1
            continue
        if byte in (_NEWLINE, _HASH):
            while _byte(text, at) != _NEWLINE:
                at += 1
            at += 1
            tokens_in_line, in_list = 0, False
            continue

        tokens_in_line += 1
        if tokens_in_line == 1 and not in_list:
            row_offsets[n_rows], indptr[n_rows] = token, n_values
            n_rows += 1
        may_lack_label = tokens_in_line == 1 and not needs_labels
        if may_lack_label and (byte == _Q or _byte(text, _read_integer(text, at)[1]) == _COLON):
            tokens_in_line = 2
        is_query = tokens_in_line == 2 and byte == _Q and text[at + 1] == _I and text[at + 2] == _D
        index = 0
        if tokens_in_line > 1:
            index, at = (min_index, at + 3) if is_query else _read_integer(text, at)
            if at == token or _byte(text, at) != _COLON or not min_index <= index <= max_index:
                return n_rows, n_unrounded, token
            at += 1
        start = at
        number, at = _read_number(text, start)
        in_list = at >= 0 and _byte(text, at) == _COMMA
        if at < 0 or (in_list and not (takes_lists and tokens_in_line == 1)):
            return n_rows, n_unrounded, token
        if is_query:
            continue

        if tokens_in_line == 1:
            slot, labels[n_labels] = ~n_labels, number
            label_counts[n_rows - 1] += 1
            n_labels += 1
        else:
            slot = n_values
            indices[n_values], values[n_values] = index, number
            n_values += 1
        if math.isnan(number):
            unrounded[n_unrounded, 0] = slot
            unrounded[n_unrounded, 1] = start
            unrounded[n_unrounded, 2] = at
            n_unrounded += 1
        if in_list:
            at, tokens_in_line = at + 1, 0
    indptr[n_rows] = n_values
    return n_rows, n_unrounded, -1
