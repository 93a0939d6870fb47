from pathlib import Path

import numpy as np
import polars as pl
import pytest
from generated_tables import blobs, fit, members, seasons

from maxmargin import LinearSVM, LogisticRegression, fit_table, load, save
from maxmargin._api.arguments import table_of
from maxmargin._readers.tables.reading import table_of_frame
from maxmargin._tables.explaining import explain_row

RELEASE = Path(__file__).parents[1] / "promises" / "release_1698b17"
LATER = members(30, seed=1)


def amounts_in(model, frame, row):
    scores = explain_row(model, table_of_frame(frame), row).scores
    return [{part.column: part.amount for part in score.parts} for score in scores]


def pairs_of(reasons):
    return [(one["column"], pytest.approx(one["amount"])) for one in reasons]


@pytest.mark.parametrize(
    ("frame", "settings"),
    [
        (members(40), {}),
        (members(40), {"raw": True}),
        (members(40).with_columns(w=np.arange(40) % 7 + 0.5), {"weight": "w"}),
        (seasons(300), {"curves": True, "pairs": 1}),
    ],
    ids=["plain", "raw", "weighted", "curves and a pair"],
)
def test_every_column_adds_nothing_on_average(frame, settings):
    target = "left" if "left" in frame else "y"
    model = fit(frame, LogisticRegression(), target=target, **settings).model
    weights, scores = frame.get_column("w", default=None), model.decision_function(frame)
    X = model.encoding.transform(model.inputs(table_of_frame(frame)))
    [coef], _ = model.decision.folded_into(model.estimator)
    [score] = explain_row(model, table_of_frame(frame), 3).scores
    amounts = {part.column: part.amount for part in score.parts}
    for feature, columns, _ in model.encoding.blocks():
        part = X[:, columns] @ coef[columns]
        expected = part[3] - np.average(part, weights=weights)
        assert amounts[feature.name] == pytest.approx(expected, abs=1e-9)
    assert score.base == pytest.approx(np.average(scores, weights=weights))
    assert score.base + sum(amounts.values()) == pytest.approx(scores[3])


@pytest.mark.filterwarnings("ignore:Python and its libraries")
def test_a_fit_beyond_memory_has_the_average_of_all_its_rows(tmp_path):
    frame = members(20_000).select("fee", "age", "plan", "left")
    frame.write_parquet(tmp_path / "t.parquet", row_group_size=5_000)
    model = fit_table(tmp_path / "t.parquet", "left", loss="logistic", C=1.0, memory_limit="1MB")
    [score] = explain_row(model, table_of_frame(frame[:1]), 0).scores
    assert score.base == pytest.approx(model.decision_function(frame).mean(), abs=1e-9)


@pytest.mark.parametrize("request_", [{}, {"positive": "no"}, {"recall": 0.95}])
def test_reasons_are_the_largest_amounts_on_the_side_of_the_prediction(request_):
    model = fit(members(200), target="left", **request_).model
    labels, reasons = model.predict(LATER[:12]), model.reasons(LATER[:12], top=2)
    assert set(labels) == {"no", "yes"}
    for row, label in enumerate(labels):
        side = 1.0 if label == model.positive else -1.0
        [amounts] = amounts_in(model, LATER, row)
        for_it = [(name, amount) for name, amount in amounts.items() if side * amount > 0.0]
        assert pairs_of(reasons[row]) == for_it[:2]


@pytest.mark.parametrize("estimator", [LinearSVM(), LogisticRegression()])
def test_with_more_classes_they_are_those_of_the_predicted_class(estimator):
    frame = blobs(60, classes=3)
    model = fit(frame, estimator).model
    for row, label in enumerate(model.predict(frame[:6])):
        amounts = amounts_in(model, frame, row)[label]
        assert pairs_of(model.reasons(frame)[row]) == [one for one in amounts.items() if one[1] > 0]


def test_one_against_one_joins_the_contests_of_the_predicted_class():
    frame = blobs(60, classes=3)
    model = fit(frame, LinearSVM(multi_class="ovo")).model
    row = model.predict(frame).tolist().index(1)
    lost, _, won = amounts_in(model, frame, row)
    [[first, *_]] = model.reasons(frame[row])
    assert first == {"column": "x1", "amount": pytest.approx((won["x1"] - lost["x1"]) / 3)}


@pytest.mark.parametrize("top", [1, 3, 9, 10**12])
def test_a_row_has_the_same_reasons_alone_and_after_saving(top, tmp_path):
    rng = np.random.default_rng(0)
    frame = members(60).hstack(pl.from_numpy(rng.normal(size=(60, 8))))
    model = fit(frame, target="left").model
    save(model, tmp_path / "m")
    together = load(tmp_path / "m").reasons(frame, top)
    assert [model.reasons(frame[row], top)[0] for row in range(10)] == together[:10]
    assert together == [own[:top] for own in model.reasons(frame, 13)]
    assert model.reasons(frame[:0], top) == []


def test_a_row_with_every_column_against_its_prediction_has_no_reason():
    frame = members(300).select("fee", "left")
    model = fit(frame, recall=0.99).model
    row = pl.DataFrame({"fee": [frame["fee"].mean() - 1.0]})
    assert (model.predict(row).tolist(), model.reasons(row)) == (["yes"], [[]])


@pytest.mark.parametrize("top", [0, -1, 1.5, "3", True, None])
def test_top_must_count(members_fit, top):
    with pytest.raises(ValueError, match="top must be a whole number"):
        members_fit.model.reasons(LATER, top)


@pytest.mark.parametrize("name", ["table_two", "table_raw", "table_ovo"])
def test_a_file_of_format_1_says_what_it_measures_from(name):
    model = load(RELEASE / "models" / f"{name}.model")
    frame = table_of(RELEASE / "data" / "new_table.csv", model.options).cells
    with pytest.warns(UserWarning, match="does not hold the average training row"):
        assert any(model.reasons(frame))
    X = model.encoding.transform(model.inputs(table_of_frame(frame[:1])))
    weights, intercepts = model.decision.folded_into(model.estimator)
    scores = explain_row(model, table_of_frame(frame), 0).scores
    assert [one.score for one in scores] == pytest.approx((X @ weights.T + intercepts)[0])
