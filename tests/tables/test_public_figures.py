"""Published tables, against the figures of a careful scikit-learn pipeline."""

import pytest
from generated_tables import fit_text

from maxmargin import LinearSVMCV, LogisticRegression
from maxmargin._readers.sources import open_data
from maxmargin._readers.tables.reading import read_table
from maxmargin._readers.text_table import TableOptions
from maxmargin._tables.evaluation import evaluate_table

pytestmark = pytest.mark.data


def read(folder, name):
    with open_data(folder / "tables" / name) as source:
        return read_table(source, TableOptions())


def fit(folder, name, target, estimator=LinearSVMCV):
    return fit_text(read(folder, name), estimator(), target=target)


def test_adult_on_its_test_file(data_folder):
    model, test = fit(data_folder, "adult.data", "15").model, read(data_folder, "adult.test")
    with pytest.raises(ValueError, match=r"never saw.*'>50K\.'"):
        evaluate_table(model, test, {})
    figures = evaluate_table(model, test, {">50K.": ">50K", "<=50K.": "<=50K"}).validation
    assert figures.rows == 16_281
    assert figures.accuracy > 0.851
    assert figures.roc_auc > 0.902


@pytest.mark.parametrize(
    ("name", "target", "accuracy", "area"),
    [("Telco-Customer-Churn.csv", "Churn", 0.78, 0.82), ("SMSSpamCollection", "1", 0.98, 0.985)],
)
def test_held_out_figures(data_folder, name, target, accuracy, area):
    figures = fit(data_folder, name, target).validation
    assert figures.accuracy > accuracy
    assert figures.roc_auc > area


def test_titanic_roles(data_folder):
    result = fit(data_folder, "titanic.csv", "Survived", LogisticRegression)
    roles = {name: role for name, role, _ in result.columns}
    assert result.model.id_columns == ["PassengerId"]
    assert (roles["Name"], roles["Sex"], roles["Age"]) == ("text", "category", "number")
