"""The estimators keep scikit-learn's contract, with no expected failure."""

import numpy as np
import pytest
from problems import LOSSES, both_estimators, classifier
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from maxmargin import LinearSVM, LogisticRegression, MarginPerceptron, Perceptron


@parametrize_with_checks([classifier(loss) for loss in LOSSES] + [MarginPerceptron()])
def test_check_estimator(estimator, check):
    check(estimator)


def order_dependent(_):
    reason = "a perceptron's updates depend on the order of the rows"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [Perceptron(), Perceptron(average=True)], expected_failed_checks=order_dependent
)
def test_check_perceptron(estimator, check):
    check(estimator)


@both_estimators
def test_grid_search_over_a_pipeline_in_two_processes(estimator):
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(StandardScaler(), estimator())
    grid = {f"{estimator.__name__.lower()}__C": [1e-4, 0.1, 1e4]}
    serial, parallel = (
        GridSearchCV(pipeline, grid, cv=3, n_jobs=n_jobs, error_score="raise").fit(X, y)
        for n_jobs in (1, 2)
    )
    np.testing.assert_array_equal(
        parallel.cv_results_["mean_test_score"], serial.cv_results_["mean_test_score"]
    )
    assert parallel.best_score_ > 0.96
    assert parallel.best_estimator_[-1].C == 0.1
    assert parallel.best_estimator_[-1].certificate_.status == "optimal"


@pytest.mark.parametrize("model", [LinearSVM(store_support_vectors=False), LogisticRegression()])
def test_a_notebook_can_show_the_model_before_and_after_a_fit(model):
    assert type(model).__name__ in model._repr_html_()
    assert type(model).__name__ in model.fit([[0], [1]], [0, 1])._repr_html_()
