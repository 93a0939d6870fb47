import numpy as np
import pandas as pd
import polars as pl
import pytest
from generated_tables import blobs, fit, fit_text, members
from numpy.testing import assert_allclose

from maxmargin import LinearSVM
from maxmargin._readers.sources import open_data
from maxmargin._readers.tables.reading import read_table, table_of_frame
from maxmargin._readers.text_table import TableOptions
from maxmargin._tables.drift import Drift, findings_of
from maxmargin._tables.evaluation import evaluate_table
from maxmargin._tables.serving import predict_batches

LATER = members(40, seed=1)


@pytest.fixture
def model(members_fit):
    return members_fit.model


def drift_of(model, *frames):
    drift = Drift(model)
    list(predict_batches(model, map(table_of_frame, frames), drift))
    return findings_of(drift).warnings


@pytest.mark.parametrize(
    "variant",
    [
        lambda frame: frame.to_pandas(),
        lambda frame: frame.to_pandas().convert_dtypes().set_axis(range(40, 0, -1)),
        lambda frame: frame.cast(pl.String),
        lambda frame: frame.select(reversed(frame.columns)).with_columns(extra=1),
        lambda frame: frame.drop("member_id", "country", "left").rename(str.upper),
        lambda frame: frame.with_columns(pl.col("plan", "note").str.to_uppercase()),
    ],
    ids=["pandas", "nullable", "text", "reordered", "only needed", "capitals"],
)
def test_a_frame_in_any_form_gets_the_same_scores(model, variant):
    assert_allclose(model.decision_function(variant(LATER)), model.decision_function(LATER))


def test_a_row_scores_alike_alone_and_in_company(model):
    alone = [model.decision_function(LATER[row])[0] for row in range(5)]
    assert_allclose(alone, model.decision_function(LATER)[:5])
    assert model.predict_proba(LATER[:0]).shape == (0, 2)


def test_batches_keep_ids_and_order(model):
    batches = map(table_of_frame, [LATER[:25], LATER[25:]])
    answers = predict_batches(model, batches, Drift(model))
    ids, labels, scores, chances, _ = zip(*answers, strict=True)
    assert pl.concat(ids).equals(LATER.select("member_id"))
    assert np.concatenate(labels).tolist() == model.predict(LATER).tolist()
    assert_allclose(np.concatenate(scores), model.decision_function(LATER))
    assert_allclose(np.concatenate(chances), model.predict_proba(LATER))


def test_a_missing_column_is_named(model):
    with pytest.raises(ValueError, match="lacks 2 columns that the model needs: 'fee', 'plan'"):
        model.predict(LATER.drop("plan", "fee"))


def test_without_a_header_columns_match_by_position(tmp_path):
    frame = blobs(60).select("y", "x0", "x1", "x2")
    frame.write_csv(tmp_path / "train.csv", include_header=False)
    with open_data(tmp_path / "train.csv") as source:
        table = read_table(source, TableOptions())
    model = fit_text(table, LinearSVM(), target="1").model
    expected = fit(frame, target="y").model.decision_function(frame)
    for later in pd.read_csv(tmp_path / "train.csv", header=None), frame.drop("y"), table.cells:
        assert_allclose(model.decision_function(later), expected)
    assert "matched by position" in drift_of(model, frame)[0]
    with pytest.raises(ValueError, match="has 2 columns"):
        model.predict(frame.select("x0", "x1"))


def test_like_rows_show_no_drift(model):
    assert drift_of(model, LATER, members(500, seed=2)) == []


def test_drift_is_counted_over_all_batches(model):
    odd = LATER.with_columns(
        fee=LATER["fee"].scatter(0, 6000.0),
        age=None,
        joined=LATER["joined"].scatter([1, 2], None),
        plan=LATER["plan"].scatter([0, 1], ["Gold", "Tin"]),
    )
    fee, age, joined, plan = drift_of(model, odd, odd)
    assert "'fee': 2 rows far outside the training range" in fee
    assert "'6000'" in fee
    assert "'age' is empty in every row" in age
    assert "'joined' is empty in 4 rows, and never was" in joined
    assert "'plan': 4 rows with a category unseen" in plan
    assert "'Gold', 'Tin'." in plan


def test_drift_keeps_few_examples(model):
    batches = [LATER.with_columns(plan=pl.col("member_id") + str(k)) for k in range(3)]
    message, *_ = drift_of(model, *batches)
    assert "120 rows" in message
    assert message.count("M1-") == 5


def test_evaluation_refuses_unseen_labels_until_they_are_mapped(model):
    dotted = table_of_frame(LATER.with_columns(pl.col("left") + "."))
    with pytest.raises(ValueError, match=r"never saw.*'yes\.'"):
        evaluate_table(model, dotted, {})
    figures = evaluate_table(model, dotted, {"yes.": "yes", "no.": "no"}).validation
    assert figures.accuracy == (model.predict(LATER) == LATER["left"].to_numpy()).mean()


def test_evaluation_counts_unlabelled_rows_and_allows_one_class(model):
    stayed = LATER.with_columns(pl.col("left").replace("yes", None))
    with pytest.warns(UserWarning, match=f"left out {stayed['left'].null_count()} rows"):
        figures = evaluate_table(model, table_of_frame(stayed), {}).validation
    assert (figures.rows, figures.baseline) == (stayed["left"].count(), 1.0)
    assert (figures.recall, figures.roc_auc) == (None, None)
    with pytest.raises(ValueError, match="lacks the true labels"):
        evaluate_table(model, table_of_frame(LATER.drop("left")), {})
