"""scikit-learn's contract for the searches, probabilities and warm starts: no expected failure."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from maxmargin import LinearSVM, LinearSVMCV, LogisticRegression, LogisticRegressionCV


@pytest.mark.filterwarnings("ignore:The best C", "ignore:A fold that trains on only one class")
@parametrize_with_checks(
    [
        LinearSVMCV(Cs=3, cv=2),
        LogisticRegressionCV(Cs=3, cv=2),
        LinearSVM(probability=True, cv=2, warm_start=True),
        LogisticRegression(warm_start=True),
    ]
)
def test_check_estimator(estimator, check):
    check(estimator)
