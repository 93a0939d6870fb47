"""Fit, certify and evaluate on scikit-learn's breast cancer table, with its columns left raw."""

import warnings

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC

from maxmargin import LinearSVM, LogisticRegression

X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
print(f"Breast cancer: {len(y_train)} rows to fit, {len(y_test)} to test, {X.shape[1]} columns\n")

models = {
    "SVM, hinge": LinearSVM(),
    "SVM, squared hinge": LinearSVM(loss="squared_hinge"),
    "logistic regression": LogisticRegression(),
}
print(f"{'':20} {'objective':>10} {'gap':>8}  {'status':8} test accuracy")
for name, model in models.items():
    proof = model.fit(X_train, y_train).certificate_
    accuracy = model.score(X_test, y_test)
    print(f"{name:20} {proof.primal:10.5f} {proof.gap:8.0e}  {proof.status:8} {accuracy:.3f}")

with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
    peer = LinearSVC(loss="hinge", random_state=0).fit(X_train, y_train)
margins = (2 * y_train - 1) * peer.decision_function(X_train)
objective = 0.5 * np.sum(peer.coef_**2) + np.maximum(1 - margins, 0).sum()
excess = objective / models["SVM, hinge"].certificate_.primal - 1
print(f"\nscikit-learn's LinearSVC ends {excess:.0%} above the hinge's optimum on the same rows.")
