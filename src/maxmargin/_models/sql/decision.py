"""A `Decision` in SQL: from raw scores to the columns that `predict` writes."""

from itertools import combinations
from typing import Any

from maxmargin._decision import Decision, EachLabel
from maxmargin._models.sql.query import Query
from maxmargin._types import Array

_LARGEST_INTEGER = 2**63 - 1


def answers(
    query: Query, raw: list[str], decision: Decision, classes: Array
) -> list[tuple[str, str]]:
    """Names and expressions, given X coef' + intercept with any calibration folded in."""
    raw = [query.let("score", one) for one in raw]
    labels = [_literal(query, label) for label in stored_labels(classes)]
    if isinstance(decision, EachLabel):
        columns = [("prediction", _labels_that_apply(query, raw))]
        columns += [(f"score_{label}", one) for label, one in zip(classes, raw, strict=True)]
        chances = [_sigmoid(query, one) for one in raw]
    elif (positive := decision.positive) is not None:
        [score], beats = raw, ">=" if decision.tie_order[0] == positive else ">"
        is_positive = f"{score} {beats} {query.number(decision.cutoff)}"
        label = query.case([(is_positive, labels[positive])], labels[1 - positive])
        columns = [("prediction", label), ("score", score)]
        chances = [_sigmoid(query, score if side > 0 else f"-{score}") for side in decision.sides]
    else:
        ranking = scores = raw
        if decision.by_votes:
            ranking, scores = _votes(query, raw, decision.n_classes)
        elif decision.pairwise:
            ranking = scores = _coupled(query, raw, decision.n_classes)
        top = query.let("top", query.greatest(ranking))

        def winners(values: list[str]) -> str:
            return query.case(((ranking[k], values[k]) for k in decision.tie_order), of=top)

        score = top if ranking is scores else winners(scores)
        columns = [("prediction", winners(labels)), ("score", score)]
        if decision.link == "sigmoid":
            scores = [query.let("logit", _log_sigmoid(query, one)) for one in scores]
            top = query.let("top", query.greatest(scores))
        chances = _softmax(query, scores, top)
    if decision.link:
        columns += zip((f"probability_{label}" for label in classes), chances, strict=True)
    return columns


def stored_labels(classes: Array) -> list[Any]:
    """The classes as booleans, integers or floats if all are such, and else as text."""
    labels = classes.tolist()
    is_kept = classes.dtype.kind not in "mM" and {*map(type, labels)} in ({bool}, {int}, {float})
    if is_kept and all(type(one) is float or abs(one) <= _LARGEST_INTEGER for one in labels):
        return labels
    return [str(label) for label in classes]


def _literal(query: Query, label: Any) -> str:
    if isinstance(label, str):
        return query.text(label)
    return query.number(label) if isinstance(label, float) else str(label).upper()


def _labels_that_apply(query: Query, scores: list[str]) -> str:
    each = [query.case([(f"{one} > 0", f"' {k}'")], "''") for k, one in enumerate(scores)]
    return f"LTRIM({query.joined(each, ' || ')})"


def _sigmoid(query: Query, score: str) -> str:
    tail = query.decayed(f"-ABS({score})")
    return f"{query.case([(f'{score} < 0', tail)], '1')} / (1 + {tail})"


def _log_sigmoid(query: Query, score: str) -> str:
    """It stays finite where every sigmoid underflows."""
    below = query.case([(f"{score} < 0", score)], "0")
    return f"{below} - LN(1 + {query.decayed(f'-ABS({score})')})"


def _softmax(query: Query, logits: list[str], top: str) -> list[str]:
    odds = [query.let("odds", query.decayed(f"{one} - {top}")) for one in logits]
    total = query.let("total", query.sum(odds))
    return [f"{one} / {total}" for one in odds]


def _contests(scores: list[str], n_classes: int) -> list[list[tuple[str, bool]]]:
    """For each class, the scores of its pairs, and whether it is the first of each."""
    contests: list[list[tuple[str, bool]]] = [[] for _ in range(n_classes)]
    for score, (first, second) in zip(scores, combinations(range(n_classes), 2), strict=True):
        contests[first].append((score, True))
        contests[second].append((score, False))
    return contests


def _coupled(query: Query, log_odds: list[str], n_classes: int) -> list[str]:
    """-log(1 + the sum of the odds against each class), with the largest term taken out."""
    scores = []
    for contests in _contests(log_odds, n_classes):
        against = ["0", *("-" * is_first + one for one, is_first in contests)]
        top = query.let("top", query.greatest(against))
        total = query.sum([query.decayed(f"{one} - {top}") for one in against])
        scores.append(query.let("score", f"-{top} - LN({total})"))
    return scores


def _votes(query: Query, raw: list[str], n_classes: int) -> tuple[list[str], list[str]]:
    """Each class's wins, and those plus its summed scores squeezed to within a third of a vote."""
    wins, scores = [], []
    for contests in _contests(raw, n_classes):
        tests = (f"{one} {'>' if is_first else '<='} 0" for one, is_first in contests)
        wins.append(query.let("wins", query.sum([query.case([(one, "1")], "0") for one in tests])))
        total = query.let("total", query.sum(["-" * (not first) + one for one, first in contests]))
        scores.append(f"{wins[-1]} + {total} / (3 * (ABS({total}) + 1))")
    return wins, scores
